// Lights each point of each strand, and projects it.

@group(1) @binding(0) var<storage> strands: array<Strand>;
@group(1) @binding(1) var<storage> curves: array<vec4f>;
@group(1) @binding(2) var<storage> grounds: array<vec4f>;
// The pixel, the depth, and the width in pixels, which is negative behind the skin.
@group(1) @binding(3) var<storage, read_write> dots: array<vec4f>;
// The light.
@group(1) @binding(4) var<storage, read_write> colors: array<vec4f>;
@group(1) @binding(5) var skin_depth: texture_2d<f32>;

fn bell(width: f32, offset: f32) -> f32 {
    return exp(-0.5 * offset * offset / (width * width)) / (2.5066283 * width);
}

// Keratin's index is 1.55.
fn glance(cosine: f32) -> f32 {
    let c = 1.0 - cosine;
    return 0.0465 + 0.9535 * c * c * c * c * c;
}

// Light that is mirrored (R), passes through (TT), or is mirrored inside (TRT): Karis's fit (2016)
// to Marschner and others (2003). `stain` is the base-2 logarithm of one strand's colour.
fn lobes(tangent: vec3f, v: vec3f, lamp: vec4f, stain: vec3f, roughness: f32, specular: f32) -> vec3f {
    let sines = clamp(vec2f(dot(tangent, lamp.xyz), dot(tangent, v)), vec2f(-0.999), vec2f(0.999));
    let cosines = sqrt(1.0 - sines * sines);
    let lv = dot(lamp.xyz, v);
    let cos_d = sqrt(0.5 + 0.5 * (cosines.x * cosines.y + sines.x * sines.y));
    let cos_phi = clamp((lv - sines.x * sines.y) / (cosines.x * cosines.y), -1.0, 1.0);
    let cos_half = sqrt(0.5 + 0.5 * cos_phi);
    let cone = sines.x + sines.y;
    let width = sqrt(vec3f(2.0, 0.5, 4.0) * pow(roughness, 4.0) + 0.25 * lamp.w * lamp.w + 0.001);

    let r = bell(width.x, cone + 0.07) * 0.25 * cos_half * glance(sqrt(saturate(0.5 + 0.5 * lv)));
    let a = 1.0 / (1.19 / cos_d + 0.36 * cos_d);
    let h = cos_half * (1.0 + a * (0.6 - 0.8 * cos_phi));
    let entering = 1.0 - glance(cos_d * sqrt(saturate(1.0 - h * h)));
    let tt = bell(width.y, cone - 0.035) * exp(-3.65 * cos_phi - 3.98) * entering * entering
        * exp2(stain * (0.5 * sqrt(saturate(1.0 - h * h * a * a)) / cos_d));
    let inner = glance(0.5 * cos_d);
    let trt = bell(width.z, cone - 0.14) * exp(17.0 * cos_phi - 16.78) * (1.0 - inner) * (1.0 - inner) * inner
        * exp2(stain * (0.8 / cos_d));
    return PI * (specular * r + tt + trt);
}

// The share of a lamp that the head leaves. Each strand tries other parts of the lamp's edge.
fn past_head(lamp: u32, place: vec3f, start: vec2f) -> f32 {
    let radius = 0.02 * frame.lamps[lamp].direction.w / frame.range.x + 1.0 / SHADOW_SIDE;
    var seen = 0.0;
    var way = start;
    for (var tap = 0.5; tap < 4.0; tap += 1.0) {
        let reach = radius * sqrt(tap / 4.0);
        let gap = (place.z - shadow_depth(lamp, place.xy + way * reach)) * frame.range.y;
        seen += 0.25 * saturate(1.5 - gap / (2.0 * reach * frame.range.x));
        way = spiral(way);
    }
    return select(1.0, seen, all(abs(place - 0.5) < vec3f(0.5)) && frame.lamps[lamp].color.w > 0.0);
}

// Projects a strand, and says whether any of it may show.
fn project(index: u32) -> bool {
    let widths = vec2f(strands[index].root_width, strands[index].tip_width);
    let spread = strands[index].root.spread;
    var shows = false;
    var low = vec2f(1e9);
    var high = vec2f(-1e9);
    for (var point = 0u; point < POINTS; point++) {
        let clip = frame.clip_from_world * vec4f(curves[index * POINTS + point].xyz, 1.0);
        let pixel = (clip.xy / max(clip.w, 1e-6) * vec2f(0.5, -0.5) + 0.5) * frame.screen.xy;
        let inside = clamp(pixel, vec2f(), frame.screen.xy - 1.0);
        let skin = eye_distance(textureLoad(skin_depth, vec2i(inside), 0).r);
        let is_hidden = clip.w > skin + 0.02 * frame.range.x;
        let along = f32(point) / f32(POINTS - 1u);
        let width = max(mix(widths.x, widths.y, along * along) / pixel_size(max(clip.w, 1e-6)), 1e-6);
        let margin = width + 1.0 + 2.0 * spread / pixel_size(max(clip.w, 1e-6));
        dots[index * POINTS + point] = vec4f(pixel, clip.w, select(width, -width, is_hidden));
        shows = shows || !is_hidden;
        low = min(low, pixel - margin);
        high = max(high, pixel + margin);
    }
    return shows && all(high > vec2f()) && all(low < frame.screen.xy);
}

@compute @workgroup_size(64)
fn shade(@builtin(global_invocation_id) id: vec3u) {
    let index = fur_thread(id);
    if index >= arrayLength(&strands) { return; }
    let count = select(0u, POINTS, project(index));
    let strand = strands[index];
    let ground = grounds[index];
    let first = index * POINTS;
    let angle = 2.0 * PI * chance(index);
    let start = vec2f(cos(angle), sin(angle));
    var before = curves[first].xyz;
    var here = curves[first];
    for (var point = 0u; point < count; point++) {
        let next = curves[first + min(point + 1u, POINTS - 1u)];
        let tangent = way_of(next.xyz - before);
        let along = f32(point) / f32(POINTS - 1u);
        let albedo = max(mix(strand.root_color, strand.tip_color, smoothstep(0.1, 0.9, along)), vec3f(1e-4));
        // A coat is darker than its strands, since light meets several before it leaves.
        let fiber = sqrt(albedo);
        let v = way_of(frame.eye.xyz - here.xyz);
        // The side of the strand that faces out of the coat.
        let n = way_of(ground.xyz - 0.8 * tangent * dot(ground.xyz, tangent));
        let toward = way_of(v - tangent * dot(v, tangent));

        let by_head = mix(saturate(ground.w), 1.0, 0.35 * along);
        let open = bounced(mix(0.03, 1.0, here.w), fiber) * bounced(by_head, albedo);
        let sheen = 0.035 * strand.specular * matt_light(way_of(n - 0.9 * tangent * dot(v, tangent)));
        var light = 1.3 * albedo * open * matt_light(way_of(n + 0.4 * toward)) + sheen * here.w * by_head;
        for (var lamp = 0u; lamp < u32(frame.screen.w); lamp++) {
            let l = frame.lamps[lamp].direction;
            let place = in_shadow_map(lamp, here.xyz);
            let depth = max(fur_before(fur_at(lamp, place)) - 0.1, 0.0);
            // Light that other strands have scattered comes in their colour, and from a wide angle.
            let passed = exp(-depth * 0.9 * (1.0 - 0.7 * fiber));
            let across = sqrt(saturate(1.0 - dot(tangent, l.xyz) * dot(tangent, l.xyz)));
            let facing = saturate(0.5 + 0.5 * dot(n, l.xyz)) * (0.8 + 0.2 * dot(toward, l.xyz));
            let scattered = 1.65 * albedo * passed * facing * mix(0.3, 1.0, across) * mix(open, vec3f(1.0), 0.4);
            let direct = exp(-depth) * lobes(tangent, v, l, log2(albedo), strand.roughness, strand.specular);
            // The maps are too coarse for light that grazes the skin, and would outline it.
            let grazing = saturate(1.2 - 1.5 * dot(ground.xyz, l.xyz));
            let reached = past_head(lamp, place, start) * mix(1.0, smoothstep(0.15, 0.85, here.w), grazing);
            light += frame.lamps[lamp].color.rgb * reached * (scattered + 0.8 * direct);
        }
        colors[first + point] = vec4f(min(light, vec3f(1000.0)), 0.0);
        before = here.xyz;
        here = next;
    }
}
