// Keeps the nearest sample of a pixel with 32-bit atomics: its depth in one pass, its colour in the next.
// One kernel runs both, so that a sample has the very same depth each time.

@group(0) @binding(4) var<storage, read_write> pixels: array<atomic<u32>>;

fn keep(pixel: u32, depth: u32, color: u32) {
    if params.splat_pass == 0u {
        atomicMax(&pixels[2u * pixel + 1u], depth);
    } else if atomicLoad(&pixels[2u * pixel + 1u]) == depth {
        atomicMax(&pixels[2u * pixel], color);
    }
}
