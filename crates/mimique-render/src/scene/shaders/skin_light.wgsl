// Lights the skin's buffers, once a pixel.

@group(1) @binding(0) var albedos: texture_2d<f32>;
@group(1) @binding(1) var skin_normals: texture_2d<f32>;
@group(1) @binding(2) var ambients: texture_2d<f32>;
@group(1) @binding(3) var factors: texture_2d<u32>;
@group(1) @binding(4) var<uniform> sharp: vec4f;
@group(0) @binding(8) var he_table: texture_2d<f32>;

const F0 = vec3f(0.028);
// Pores and fine hairs break up the grazing light that a smooth surface would mirror whole.
const GRAZING = 0.3;
// Flesh passes more light than the profile of skin alone says, so thickness counts for this much.
const FLESH = 0.3;

// Millimetres of flesh between `point` and a lamp (Jimenez et al., 2010), and the light that they pass.
fn transmitted(lamp: u32, point: vec3f, normal: vec3f, start: vec2f) -> vec3f {
    let at = in_shadow_map(lamp, point - 0.0012 * normal);
    var way = start * (0.0012 / frame.range.x);
    var sum = vec3f();
    for (var tap = 0; tap < 3; tap++) {
        let thickness = FLESH * 1000.0 * max((at.z - shadow_depth(lamp, at.xy + way)) * frame.range.y, 0.0015);
        sum += transmittance(thickness * thickness);
        way = spiral(way);
    }
    return select(vec3f(), sum / 3.0, all(abs(at - 0.5) < vec3f(0.5))) * frame.lamps[lamp].color.w;
}

// The share of a Gaussian surface of this slope that is in sight at `cosine` (Smith, 1967).
fn unmasked(cosine: f32, slope: f32) -> f32 {
    let a = min(cosine / (slope * sqrt(max(1.0 - cosine * cosine, 1e-6))), 1.6);
    return (3.535 * a + 2.181 * a * a) / (1.0 + 2.276 * a + 2.577 * a * a);
}

// He's directional diffuse term times π, without Fresnel's, at three wavelengths.
fn he_torrance(roughness: f32, size: f32, n: vec3f, l: vec3f, v: vec3f) -> vec3f {
    let slope = sqrt(pow(roughness, 4.0) + 0.1 * size * size + 1e-4);
    let sum = l + v;
    let up = max(dot(sum, n), 1e-3);
    let waves = 2.0 * PI * HE_HEIGHT / vec3f(0.61, 0.55, 0.465);
    let g = waves * waves * up * up;
    let across = waves * sqrt(max(dot(sum, sum) - up * up, 0.0)) / slope * inverseSqrt(g + 1.0);
    let uv = mat2x3f(across / HE_REACH, log2(g + 1.0) / HE_OCTAVES) * (1.0 - 1.0 / HE_SIDE);
    var series = vec3f();
    for (var channel = 0; channel < 3; channel++) {
        let at = min(vec2f(uv[0][channel], uv[1][channel]) + 0.5 / HE_SIDE, vec2f(1.0 - 0.5 / HE_SIDE));
        series[channel] = textureSampleLevel(he_table, round_sampler, at, 0.0).r;
    }
    let nl = max(dot(n, l), 1e-3);
    let nv = max(dot(n, v), 1e-3);
    let geometry = dot(sum, sum) / up;
    let masking = unmasked(nl, slope) * unmasked(nv, slope);
    return series / (g + 1.0) * waves * waves * (geometry * geometry * masking / (4.0 * slope * slope * nl * nv));
}

struct Lit {
    // The light that enters the skin, and that which has left it so far. Both end with the relief.
    @location(0) entering: vec4f,
    @location(1) leaving: vec4f,
}

@fragment
fn light_skin(@builtin(position) pixel: vec4f) -> Lit {
    let at = vec2i(pixel.xy);
    let stored = textureLoad(factors, at, 0);
    let factor = unpack4x8unorm(stored.x) * FACTOR;
    let albedo = textureLoad(albedos, at, 0);
    let folded = textureLoad(skin_normals, at, 0);
    let ambient = textureLoad(ambients, at, 0);
    let depth = bitcast<f32>(stored.y);
    let on_film = (pixel.xy / frame.screen.xy - 0.5) * vec2f(2.0, -2.0) * frame.lens.xy;
    let point = (frame.world_from_view * vec4f(on_film * depth, -depth, 1.0)).xyz;
    let n = unfold(folded.xy);
    let smooth_normal = unfold(folded.zw);
    let v = normalize(frame.eye.xyz - point);
    let nv = max(dot(n, v), 0.01);
    let open = saturate(ambient.z);
    let roughness = ambient.w;
    let sky = albedo.a * through_fur_all_round(point);
    var entering = matt_light(unfold(ambient.xy)) * bounced(open, albedo.rgb) * sky;
    var shine = mirrored(F0, roughness, max(nv, 0.15)) * glossy_light(reflect(-v, n), roughness) * open * open * sky;
    let start = dither(pixel.xy);
    for (var lamp = 0u; lamp < u32(frame.screen.w); lamp++) {
        let l = frame.lamps[lamp].direction;
        let color = frame.lamps[lamp].color.rgb * through_fur(lamp, point);
        let facing = dot(smooth_normal, l.xyz);
        let seen = unshadowed(lamp, point, smooth_normal, open, start);
        // A lamp of some size sets gradually.
        let setting = clamp(dot(n, l.xyz), -0.7 * l.w, 0.7 * l.w) + 0.7 * l.w;
        let nl = max(dot(n, l.xyz), setting * setting / (2.8 * l.w + 1e-6));
        let forward = saturate(-dot(l.xyz, v));
        let glow = saturate(0.3 - facing) * (1.0 + 1.5 * forward * forward) * factor.y * smoothstep(0.05, 0.4, open);
        entering += color * (seen * nl + (1.0 - seen) * glow * transmitted(lamp, point, smooth_normal, start));
        let h = unit(l.xyz + v);
        var gloss = vec3f();
        if HE_TORRANCE {
            gloss = he_torrance(roughness, l.w, n, l.xyz, v);
        } else {
            let nh = dot(n, h);
            gloss = vec3f(mix(lobe(roughness * 1.1, l.w, nh, nl, nv), lobe(roughness * 0.7, l.w, nh, nl, nv), 0.25));
        }
        shine += color * mix(F0, fresnel(F0, dot(h, v)), GRAZING) * gloss * (seen * saturate(dot(n, l.xyz)));
    }
    entering = min(entering, vec3f(30000.0));
    let leaving = min(shine * factor.z, vec3f(30000.0)) + sharp.rgb * albedo.rgb * entering;
    return Lit(vec4f(entering, relief(depth)), vec4f(leaving, relief(depth)));
}
