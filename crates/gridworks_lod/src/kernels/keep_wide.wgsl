// Keeps the nearest sample of a pixel with one 64-bit atomic.

@group(0) @binding(4) var<storage, read_write> pixels: array<atomic<u64>>;

fn keep(pixel: u32, depth: u32, color: u32) {
    atomicMax(&pixels[pixel], (u64(depth) << 32u) | u64(color));
}
