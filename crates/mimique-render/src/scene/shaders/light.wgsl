// Shadows, the environment and reflection. A lamp's colour is its irradiance over π.

@group(0) @binding(5) var shadow_maps: texture_2d_array<f32>;
@group(0) @binding(6) var panorama: texture_2d<f32>;
@group(0) @binding(7) var round_sampler: sampler;

fn in_environment(way: vec3f) -> vec3f {
    let turn = frame.environment.yz;
    return vec3f(turn.x * way.x - turn.y * way.z, way.y, turn.y * way.x + turn.x * way.z);
}

fn matt_light(normal: vec3f) -> vec3f {
    let n = in_environment(normal);
    let sum = frame.matt[0] + frame.matt[1] * n.x + frame.matt[2] * n.y + frame.matt[3] * n.z
        + frame.matt[4] * (n.x * n.y) + frame.matt[5] * (n.y * n.z) + frame.matt[6] * (n.x * n.z)
        + frame.matt[7] * (3.0 * n.z * n.z - 1.0) + frame.matt[8] * (n.x * n.x - n.y * n.y);
    return max(sum.rgb, vec3f()) * frame.environment.x;
}

fn glossy_light(way: vec3f, roughness: f32) -> vec3f {
    let w = in_environment(way);
    let uv = vec2f(0.5 - atan2(w.x, w.z + 1e-9) / (2.0 * PI), acos(clamp(w.y, -1.0, 1.0)) / PI);
    return textureSampleLevel(panorama, round_sampler, uv, roughness * frame.environment.w).rgb * frame.environment.x;
}

// The share of the environment that a surface mirrors: Karis's fit (2014).
fn mirrored(f0: vec3f, roughness: f32, facing: f32) -> vec3f {
    let r = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let a = min(r.x * r.x, exp2(-9.28 * facing)) * r.x + r.y;
    return max(f0 * (r.z - 1.04 * a) + r.w + 1.04 * a, vec3f());
}

// Ambient occlusion, with the light that bounces about inside the hollow. A head's deep hollows
// are lined with flesh, and a little of its red reaches even what sees no sky.
fn bounced(open: f32, albedo: vec3f) -> vec3f {
    let lining = mix(vec3f(0.8, 0.45, 0.4), albedo, smoothstep(0.3, 0.8, open));
    let reached = mix(vec3f(0.06, 0.045, 0.04), vec3f(1.0), open);
    return reached / (1.0 - 0.8 * lining * (1.0 - reached));
}

fn fresnel(f0: vec3f, cosine: f32) -> vec3f {
    let c = 1.0 - saturate(cosine);
    return f0 + (1.0 - f0) * (c * c * c * c * c);
}

// GGX with Smith's masking, times π, widened by the lamp's size.
fn lobe(roughness: f32, size: f32, nh: f32, nl: f32, nv: f32) -> f32 {
    let alpha = roughness * roughness;
    let a2 = max(alpha * alpha + 0.1 * size * size, 1e-5);
    let spread = nh * nh * (a2 - 1.0) + 1.0;
    return a2 / (spread * spread) * 0.5 / max(mix(2.0 * nl * nv, nl + nv, sqrt(a2)), 1e-4);
}

fn shadow_depth(lamp: u32, uv: vec2f) -> f32 {
    return textureLoad(shadow_maps, vec2i(clamp(uv * SHADOW_SIDE, vec2f(), vec2f(SHADOW_SIDE - 1.0))), lamp, 0).r;
}

fn in_shadow_map(lamp: u32, point: vec3f) -> vec3f {
    let clip = frame.lamps[lamp].clip_from_world * vec4f(point, 1.0);
    return vec3f(clip.xy * vec2f(0.5, -0.5) + 0.5, clip.z);
}

// Turns by the golden angle.
fn spiral(way: vec2f) -> vec2f {
    return vec2f(-0.7373688 * way.x - 0.6754903 * way.y, 0.6754903 * way.x - 0.7373688 * way.y);
}

fn dither(pixel: vec2f) -> vec2f {
    let angle = 2.0 * PI * fract(52.9829189 * fract(dot(floor(pixel), vec2f(0.06711056, 0.00583715))));
    return vec2f(cos(angle), sin(angle));
}

// The share of a lamp that `point` sees: percentage-closer soft shadows (Fernando, 2005).
fn unshadowed(lamp: u32, point: vec3f, normal: vec3f, open: f32, start: vec2f) -> f32 {
    // What faces away or is shut in needs no search. Software drivers skip loops, but not branches.
    let exposed = smoothstep(-0.25, 0.0, dot(normal, frame.lamps[lamp].direction.xyz)) * smoothstep(0.005, 0.03, open);
    let texel = frame.range.x / SHADOW_SIDE;
    let size = frame.lamps[lamp].direction.w;
    let at = in_shadow_map(lamp, point + normal * (1.5 * texel + 0.0003));
    let n = (frame.lamps[lamp].clip_from_world * vec4f(normal, 0.0)).xyz * frame.range.xxy * vec3f(0.5, -0.5, -1.0);
    // Metres of depth that the surface's own plane gains across the map.
    let slope = n.xy / max(n.z, 0.2) * frame.range.x;
    let widest = min(0.04, 0.06 * size / frame.range.x) + 1.5 / SHADOW_SIDE;
    var way = start;
    var gaps = vec2f(0.0, 1e-6);
    for (var tap = 0.0; tap < 6.0 && exposed > 0.0; tap += 1.0) {
        let offset = way * (widest * tap / 5.0);
        let gap = (at.z - shadow_depth(lamp, at.xy + offset)) * frame.range.y;
        let blocks = step(texel + 0.2 * length(offset) * frame.range.x, gap + min(dot(slope, offset), 0.0));
        gaps += vec2f(gap, 1.0) * blocks / (1.0 + tap);
        way = spiral(way);
    }
    let radius = clamp(gaps.x / gaps.y * size / frame.range.x, 2.0 / SHADOW_SIDE, widest);
    var seen = 0.0;
    for (var tap = 0.5; tap < 16.0 && exposed > 0.0; tap += 1.0) {
        let reach = radius * sqrt(tap / 16.0);
        let offset = way * reach;
        let gap = (at.z - shadow_depth(lamp, at.xy + offset)) * frame.range.y + min(dot(slope, offset), 0.0);
        seen += saturate(1.0 - gap / (texel + 0.5 * reach * frame.range.x));
        way = spiral(way);
    }
    let mapped = all(abs(at - 0.5) < vec3f(0.5)) && frame.lamps[lamp].color.w > 0.0;
    return select(1.0, exposed * seen / 16.0, mapped);
}

// The same from four texels, for what is too fine to show a soft edge.
fn roughly_unshadowed(lamp: u32, point: vec3f) -> f32 {
    let at = in_shadow_map(lamp, point);
    let reach = (0.01 * frame.lamps[lamp].direction.w + 0.0005) / frame.range.x;
    let depths = vec4f(
        shadow_depth(lamp, at.xy + reach * vec2f(0.9, 0.4)), shadow_depth(lamp, at.xy + reach * vec2f(-0.4, 0.9)),
        shadow_depth(lamp, at.xy - reach * vec2f(0.9, 0.4)), shadow_depth(lamp, at.xy - reach * vec2f(-0.4, 0.9)));
    let seen = saturate(1.5 - (at.z - depths) * frame.range.y / (2.0 * reach * frame.range.x));
    return select(1.0, dot(seen, vec4f(0.25)), all(abs(at - 0.5) < vec3f(0.5)));
}
