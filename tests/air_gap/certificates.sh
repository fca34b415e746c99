# Makes NAME.pem and NAME.key for each kind of certificate that Go takes and webpki alone does not, and for two that Go refuses.
address=subjectAltName=IP:127.0.0.1
key() { openssl genpkey -algorithm EC -pkeyopt "ec_paramgen_curve:$2" -out "$1.key"; }
root() { key "$1" "$2"; openssl req -x509 -key "$1.key" -subj "/CN=$1" "-$3" -days 30 -out "$1.pem"; }
# Its arguments are the name, the curve, the issuer, the hash, the days and the extensions.
issue() {
  key "$1" "$2"
  printf '%b\n' "$6" > extensions
  openssl req -new -key "$1.key" -subj "/CN=$1" |
    openssl x509 -req -CA "$3.pem" -CAkey "$3.key" -set_serial 1 "-$4" -days "$5" ${6:+-extfile extensions} -out "$1.pem"
}
root ca P-256 sha256
root ca521 P-521 sha512
issue plain P-256 ca sha256 30 $address
issue v1 P-256 ca sha256 30 ''
issue sha512 P-256 ca sha512 30 $address
issue p521 P-521 ca521 sha512 30 $address
issue marked P-256 ca sha256 30 "$address\nbasicConstraints=CA:TRUE"
issue client P-256 ca sha256 30 "$address\nextendedKeyUsage=clientAuth"
issue expired P-256 ca sha256 0 $address
cat ca.pem ca521.pem > both.pem
sleep 1
