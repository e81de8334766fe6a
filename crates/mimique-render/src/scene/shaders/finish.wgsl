// Exposes, tone maps and reduces the picture, and lays it on its background.

@group(1) @binding(0) var picture: texture_2d<f32>;

// The shoulder of Khronos's PBR Neutral curve, without its toe, so that dark colours stay exact.
fn neutral(light: vec3f) -> vec3f {
    let knee = 0.7;
    let peak = max(max(light.r, light.g), max(light.b, knee));
    let eased = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3f(eased), light * (eased / peak), 1.0 / (0.25 * (peak - eased) + 1.0));
}

fn finished(pixel: vec4f) -> vec4f {
    let side = i32(frame.screen.z);
    var sum = vec4f();
    for (var index = 0; index < side * side; index++) {
        let texel = textureLoad(picture, vec2i(pixel.xy) * side + vec2i(index % side, index / side), 0);
        let light = max(texel.rgb, vec3f()) * (frame.range.z / max(texel.a, 1e-4));
        sum += vec4f(select(light, neutral(light), frame.range.w > 0.0), 1.0) * saturate(texel.a);
    }
    sum /= f32(side * side);
    sum += frame.background * (1.0 - sum.a);
    var color = min(sum.rgb / max(sum.a, 1e-6), vec3f(65000.0));
    if ENCODE {
        color = select(1.055 * pow(max(color, vec3f(0.003)), vec3f(1.0 / 2.4)) - 0.055, 12.92 * color, color < vec3f(0.0031308));
    }
    return vec4f(color, sum.a);
}

@fragment
fn finish(@builtin(position) pixel: vec4f) -> @location(0) vec4f { return finished(pixel); }

@fragment
fn finish_as_bits(@builtin(position) pixel: vec4f) -> @location(0) vec4u { return bitcast<vec4u>(finished(pixel)); }
