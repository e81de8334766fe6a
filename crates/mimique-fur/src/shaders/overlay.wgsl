// Lays the finished fur over the head.

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var distances: texture_2d<f32>;

struct Painted { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }

@fragment
fn paint(@builtin(position) pixel: vec4f) -> Painted {
    let color = textureLoad(picture, vec2i(pixel.xy), 0);
    let metres = textureLoad(distances, vec2i(pixel.xy), 0).r;
    if color.a == 0.0 { discard; }
    // Roots meet the skin, and must not lose the samples of a pixel that are a little nearer.
    return Painted(color, buffer_depth(metres - 2.0 * pixel_size(metres)));
}

struct Labelled { @location(0) label: vec2u, @builtin(frag_depth) depth: f32 }

@fragment
fn label(@builtin(position) pixel: vec4f) -> Labelled {
    let metres = textureLoad(distances, vec2i(pixel.xy), 0).r;
    if textureLoad(picture, vec2i(pixel.xy), 0).a < 0.5 { discard; }
    return Labelled(vec2u(FUR_LABEL, bitcast<u32>(metres)), buffer_depth(metres));
}
