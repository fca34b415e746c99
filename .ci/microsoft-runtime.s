# What Rust's standard library for MSVC expects of Microsoft's runtime, and MinGW's lacks.
    .data
    # The virtual table of type_info. A panic's type refers to it, and nothing calls through it.
    .globl "??_7type_info@@6B@"
"??_7type_info@@6B@":
    .quad 0
