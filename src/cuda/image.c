/* The compiled kernels, which the assembler takes from the build directory. */
__asm__(".section .rodata\n"
        ".balign 16\n"
        ".globl wn_cuda_image\n"
        ".hidden wn_cuda_image\n"
        "wn_cuda_image:\n"
        ".incbin \"src/cuda/kernels.fatbin\"\n"
        ".previous\n");
