# What Rust's standard library for MSVC expects of Microsoft, and MinGW or Wine lacks.
    .data
    # The virtual table of type_info. A panic's type refers to it, and nothing calls through it.
    .globl "??_7type_info@@6B@"
"??_7type_info@@6B@":
    .quad 0
    # Code that uses floating point refers to it, and nothing reads it.
    .globl _fltused
_fltused:
    .long 0

    # Wine 8 has no bcryptprimitives.dll. RtlGenRandom takes the same arguments, and answers in one byte.
    .globl __imp_ProcessPrng
__imp_ProcessPrng:
    .quad process_prng
    .text
process_prng:
    sub $40, %rsp
    call SystemFunction036
    movzbl %al, %eax
    add $40, %rsp
    ret
