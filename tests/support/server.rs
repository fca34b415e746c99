//! A small HTTP server that remembers what it was asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::*;

/// The hosts of the servers that are to stop.
static STOPPED: Mutex<Vec<String>> = Mutex::new(Vec::new());

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    size: usize,
    /// How many of the last bytes come one by one, and the pause before each.
    late: (usize, Duration),
}

pub struct Server {
    pub url: String,
    pub host: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Request {
    pub fn authorization(&self) -> &str {
        self.headers.get("authorization").map_or("", String::as_str)
    }

    pub fn is_from(&self, login: &str) -> bool {
        self.authorization() == format!("Basic {}", BASE64_STANDARD.encode(login))
    }

    fn read(stream: &mut impl BufRead) -> Option<Request> {
        let lines: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut words = lines.first()?.split(' ');
        let (method, target) = (words.next()?.to_owned(), words.next()?);
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = lines.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |size| size.parse().unwrap())];
        stream.read_exact(&mut body).ok()?;
        Some(Request { method, path: path.to_owned(), query: query.to_owned(), headers, body })
    }
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Response {
        let body = body.into();
        Response { status, headers: Vec::new(), size: body.len(), body, late: (0, Duration::ZERO) }
    }

    pub fn redirect(url: String) -> Response {
        Response::new(307, "").with("Location", url)
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Response {
        self.headers.push((name, value.into()));
        self
    }

    /// The connection ends halfway through the body.
    pub fn cut_short(mut self) -> Response {
        self.body.truncate(self.size / 2);
        self
    }

    /// The last byte comes late.
    pub fn slow(self, pause: Duration) -> Response {
        Response { late: (1, pause), ..self }
    }

    /// The body comes a byte at a time, so the server is never silent for long.
    pub fn dripping(self) -> Response {
        Response { late: (self.size, Duration::from_millis(50)), ..self }
    }

    pub fn altered(mut self) -> Response {
        self.body[4] ^= 1;
        self
    }
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
        Server::start_with(None, handler)
    }

    pub fn start_with(
        tls: Option<Arc<rustls::ServerConfig>>,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Server {
        let (requests, handler, scheme) =
            (Arc::new(Mutex::new(Vec::new())), Arc::new(handler), if tls.is_some() { "https" } else { "http" });
        let log = requests.clone();
        let host = listen(move |stream| {
            let handle = |request: &Request| {
                log.lock().unwrap().push(request.clone());
                handler(request)
            };
            match &tls {
                Some(config) => answer(
                    rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream),
                    handle,
                ),
                None => answer(stream, handle),
            }
        });
        Server { url: format!("{scheme}://{host}"), host, requests }
    }

    /// A proxy that takes every tunnel to one server, whatever it was asked for.
    pub fn proxy_to(target: &Server) -> Server {
        let (requests, target) = (Arc::new(Mutex::new(Vec::new())), target.host.clone());
        let log = requests.clone();
        let host = listen(move |client| {
            log.lock().unwrap().extend(Request::read(&mut BufReader::new(&client)));
            (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            relay(&client, &target)
        });
        Server { url: format!("http://{host}"), host, requests }
    }

    /// The same in SOCKS 5, for host names only. A request's path is the name and the port.
    pub fn socks_proxy_to(target: &Server) -> Server {
        let (requests, target) = (Arc::new(Mutex::new(Vec::new())), target.host.clone());
        let log = requests.clone();
        let host = listen(move |client| {
            let take = |count: u8| {
                let mut bytes = vec![0; count.into()];
                (&client).read_exact(&mut bytes).map(|()| bytes)
            };
            let methods = take(2)?[1];
            take(methods)?;
            (&client).write_all(&[5, 0])?;
            assert_eq!(take(4)?, [5, 1, 0, 3], "a connection to a host name");
            let name = String::from_utf8(take(take(1)?[0])?).unwrap();
            let port = u16::from_be_bytes(take(2)?.try_into().unwrap());
            log.lock().unwrap().push(Request { path: format!("{name}:{port}"), ..Request::default() });
            (&client).write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            relay(&client, &target)
        });
        Server { url: format!("socks5://{host}"), host, requests }
    }

    /// Returns once the port is closed.
    pub fn stop(&self) {
        STOPPED.lock().unwrap().push(self.host.clone());
        while STOPPED.lock().unwrap().contains(&self.host) {
            // This wakes the listener.
            drop(TcpStream::connect(&self.host));
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Whether it was asked, and never with credentials.
    pub fn saw_only_strangers(&self) -> bool {
        !self.requests().is_empty() && self.requests().iter().all(|request| request.authorization().is_empty())
    }
}

/// Serves the files of a folder.
pub fn files(folder: PathBuf) -> impl Fn(&Request) -> Response + Send + Sync {
    move |request| {
        std::fs::read(folder.join(&request.path[1..])).map_or(Response::new(404, ""), |bytes| Response::new(200, bytes))
    }
}

/// As `files`, for `user:secret` alone.
pub fn private_files(folder: PathBuf) -> impl Fn(&Request) -> Response + Send + Sync {
    let files = files(folder);
    move |request| if request.is_from("user:secret") { files(request) } else { Response::new(401, "") }
}

fn relay(client: &TcpStream, target: &str) -> io::Result<()> {
    let server = TcpStream::connect(target)?;
    std::thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &*client, &mut &server));
        io::copy(&mut &server, &mut &*client).map(drop)
    })
}

fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let host = listener.local_addr().unwrap().to_string();
    let own = host.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten().take_while(|_| !STOPPED.lock().unwrap().contains(&own)) {
            let serve = serve.clone();
            std::thread::spawn(move || serve(stream));
        }
        drop(listener);
        STOPPED.lock().unwrap().retain(|host| *host != own);
    });
    host
}

fn answer(stream: impl Read + Write, handle: impl Fn(&Request) -> Response) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let request = Request::read(&mut reader).ok_or(io::ErrorKind::InvalidData)?;
    let (Response { status, headers, body, size, late: (late, pause) }, stream) = (handle(&request), reader.get_mut());
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {size}\r\n{headers}\r\n");
    let whole = [head.as_bytes(), if request.method == "HEAD" { b"" } else { &body }].concat();
    let (early, late) = whole.split_at(whole.len() - late);
    stream.write_all(early)?;
    for byte in late {
        std::thread::sleep(pause);
        stream.write_all(&[*byte])?;
    }
    stream.flush()
}
