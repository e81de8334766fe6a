// One step of the cascade of Gaussians: across, then down while adding its share to the picture.

@group(1) @binding(0) var source: texture_2d<f32>;
@group(1) @binding(1) var albedos: texture_2d<f32>;
@group(1) @binding(2) var factors: texture_2d<u32>;

struct Stage {
    weights: vec3f,
    // In mm².
    variance: f32,
    // Between samples, as a share of the deviation.
    stride: f32,
}

@group(1) @binding(3) var<uniform> stage: Stage;

fn blurred(at: vec2i, way: vec2i) -> vec4f {
    let own = textureLoad(source, at, 0);
    let scale = unpack4x8unorm(textureLoad(factors, at, 0).x).x * FACTOR;
    let millimetres = 1000.0 * pixel_size(frame.eye.w + own.a / 1000.0);
    // In pixels. Below one pixel a sampled Gaussian is too narrow, so it is widened to make up.
    let wanted = max(stage.variance * scale * scale / (millimetres * millimetres), 1e-6);
    let variance = select(wanted, -0.5 / log(0.5 * wanted / (1.0 - wanted)), wanted < 0.3);
    let stride = max(floor(stage.stride * sqrt(variance)), 1.0);
    let reach = max(4.4 * sqrt(variance), 1.5);
    // Distance in depth counts too, so light spreads along the surface and not across gaps.
    let depth_falloff = 0.5 / (max(variance, 1.0) * millimetres * millimetres);
    var sum = vec4f(own.rgb, 1.0);
    for (var apart = stride; apart < reach; apart += stride) {
        let offset = way * i32(apart);
        let before = textureLoad(source, max(at - offset, vec2i()), 0);
        let after = textureLoad(source, min(at + offset, vec2i(frame.screen.xy) - 1), 0);
        let gaps = vec2f(before.a, after.a) - own.a;
        let weights = exp(-min(0.5 * apart * apart / variance + gaps * gaps * depth_falloff, vec2f(60.0)));
        sum += vec4f(before.rgb, 1.0) * weights.x + vec4f(after.rgb, 1.0) * weights.y;
    }
    return vec4f(sum.rgb / sum.a, own.a);
}

@fragment
fn across(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return blurred(vec2i(pixel.xy), vec2i(1, 0));
}

struct Spread { @location(0) entering: vec4f, @location(1) leaving: vec4f }

@fragment
fn down(@builtin(position) pixel: vec4f) -> Spread {
    let light = blurred(vec2i(pixel.xy), vec2i(0, 1));
    return Spread(light, vec4f(light.rgb * stage.weights * textureLoad(albedos, vec2i(pixel.xy), 0).rgb, 0.0));
}
