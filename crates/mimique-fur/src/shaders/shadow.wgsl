// How much fur lies in front of a point. For each lamp, and for the camera, a map holds the fur's
// optical depth, and the mean and the spread of its distance.

const FUR_MAP_SIDE = 256.0;

// The map from the camera's side, which stands in for light from all round.
const FUR_AMBIENT = 3u;

@group(2) @binding(0) var fur_maps: texture_2d<f32>;
@group(2) @binding(1) var fur_sampler: sampler;

// From 0 to 1 each way.
fn in_fur_map(map: u32, point: vec3f) -> vec3f {
    let view = (vec4f(point - frame.eye.xyz, 0.0) * frame.world_from_view).xyz;
    let ambient = 0.5 + vec3f(view.xy, -view.z - frame.eye.w) / (1.5 * frame.range.xxy);
    return select(in_shadow_map(min(map, 2u), point), ambient, map == FUR_AMBIENT);
}

// The optical depth, the metres that `place` is behind the fur's middle, and the fur's spread.
fn fur_at(map: u32, place: vec3f) -> vec3f {
    let uv = clamp(place.xy, vec2f(0.5 / FUR_MAP_SIDE), vec2f(1.0 - 0.5 / FUR_MAP_SIDE));
    let texel = textureSampleLevel(fur_maps, fur_sampler, 0.5 * (uv + vec2f(vec2u(map & 1u, map >> 1u))), 0.0);
    let behind = place.z - 0.5 - texel.y / max(texel.w, 1e-3);
    let depth = select(0.0, texel.x, all(uv == place.xy));
    return vec3f(depth, vec2f(behind, texel.z / max(texel.w, 1e-3)) * frame.range.y);
}

// The optical depth in front of a place, if the fur is spread about its middle like a bell.
fn fur_before(fur: vec3f) -> f32 {
    let reach = 2.3 * fur.z + 0.002 * frame.range.y;
    return fur.x * smoothstep(-reach, reach, fur.y);
}

fn through_fur(lamp: u32, point: vec3f) -> f32 {
    let place = in_fur_map(lamp, point);
    let step = vec3f(0.9, 0.4, 0.0) / FUR_MAP_SIDE;
    var depth = 0.0;
    depth += fur_before(fur_at(lamp, place + step)) + fur_before(fur_at(lamp, place - step));
    depth += fur_before(fur_at(lamp, place + step.yxz * vec3f(-1.0, 1.0, 0.0)));
    depth += fur_before(fur_at(lamp, place - step.yxz * vec3f(-1.0, 1.0, 0.0)));
    // Some of what strands stop, they pass on.
    return exp(-0.25 * 0.7 * depth);
}

fn through_fur_all_round(point: vec3f) -> f32 {
    let fur = fur_at(FUR_AMBIENT, in_fur_map(FUR_AMBIENT, point));
    let near = 1.0 - smoothstep(0.0, 0.05 * frame.range.x, fur.y - 2.5 * fur.z);
    return mix(0.25, 1.0, exp(-0.55 * near * fur_before(fur)));
}
