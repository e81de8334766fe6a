// Puts each strand on the posed skin, sways it with its guides, and adds it to the maps of
// `shadow.wgsl`. Sums are whole numbers, so their order is no matter.

// Steps in a unit of optical depth, and across the maps' range of distance.
const DEPTH_STEPS = 128.0;
const DISTANCE_STEPS = 2048.0;

@group(1) @binding(0) var<storage> positions: array<vec4f>;
@group(1) @binding(1) var<storage> normals: array<vec4f>;
@group(1) @binding(2) var<storage> points: array<Point>;
@group(1) @binding(3) var<storage> strands: array<Strand>;
// Each point in its root's axes, and how open it is.
@group(1) @binding(4) var<storage> rests: array<vec4f>;
@group(1) @binding(5) var<storage, read_write> curves: array<vec4f>;
// For each strand, the skin's normal and how open that is.
@group(1) @binding(6) var<storage, read_write> grounds: array<vec4f>;
// For each texel: the optical depth, and that times the distance and its square, modulo 2³².
@group(1) @binding(7) var<storage, read_write> sums: array<atomic<u32>>;
@group(1) @binding(8) var maps: texture_storage_2d<rgba16float, write>;

fn sway_at(at: vec3u) -> mat3x3f { return mat3x3f(points[at.x].sway.xyz, points[at.y].sway.xyz, points[at.z].sway.xyz); }

@compute @workgroup_size(64)
fn interpolate(@builtin(global_invocation_id) id: vec3u) {
    let index = fur_thread(id);
    if index >= arrayLength(&strands) { return; }
    let root = strands[index].root;
    let pose = pose_of(root);
    let axes = axes_of(pose);
    let open = vec3f(normals[root.vertices.x].w, normals[root.vertices.y].w, normals[root.vertices.z].w);
    grounds[index] = vec4f(axes[2], dot(open, vec3f(1.0 - root.weights.x - root.weights.y, root.weights)));

    let guides = strands[index].guides * POINTS;
    let shares = strands[index].shares;
    let extent = strands[index].extent;
    var anchor = vec3f();
    var anchor_rest = vec3f();
    for (var point = 0u; point < POINTS; point++) {
        let rest = rests[index * POINTS + point];
        let along = f32(point) * extent;
        let before = min(u32(along), POINTS - 2u);
        let sway = mix(sway_at(guides + before) * shares, sway_at(guides + before + 1u) * shares, along - f32(before));
        let wanted = axes * rest.xyz + sway;
        anchor += way_of(wanted - anchor) * distance(rest.xyz, anchor_rest);
        anchor_rest = rest.xyz;
        curves[index * POINTS + point] = vec4f(pose.origin + anchor, rest.w);
    }
}

fn texel_of(map: u32, texel: vec2u) -> u32 {
    let side = u32(FUR_MAP_SIDE);
    return 3u * ((map * side + texel.y) * side + texel.x);
}

@compute @workgroup_size(64)
fn splat(@builtin(global_invocation_id) id: vec3u) {
    let at = fur_thread(id);
    let index = at / POINTS;
    if index >= arrayLength(&strands) || at % POINTS == POINTS - 1u { return; }
    let a = curves[at].xyz;
    let b = curves[at + 1u].xyz;
    let along = (f32(at % POINTS) + 0.5) / f32(POINTS - 1u);
    let width = mix(strands[index].root_width, strands[index].tip_width, along * along);
    let is_facing = dot(grounds[index].xyz, frame.world_from_view[2].xyz) > -0.2;
    let jitter = chance(at);
    let lamps = u32(frame.screen.w);
    for (var turn = 0u; turn <= lamps; turn++) {
        let map = select(turn, FUR_AMBIENT, turn == lamps);
        let start = in_fur_map(map, a);
        let span = in_fur_map(map, b) - start;
        let lamp = min(map, 2u);
        let middle = start + 0.5 * span;
        // Fur in the head's own shadow would only blur what the map says of the rest.
        let is_lit = middle.z < shadow_depth(lamp, middle.xy) + 0.02 && frame.lamps[lamp].color.w > 0.0;
        let texel = frame.range.x * select(1.0, 1.5, map == FUR_AMBIENT) / FUR_MAP_SIDE;
        let parts = select(0.0, min(ceil(distance(a, b) / (2.5 * texel)), 32.0), select(is_lit, is_facing, map == FUR_AMBIENT));
        let depth = length(span.xy) * FUR_MAP_SIDE * width / texel / max(parts, 1.0);
        let weight = u32(min(depth, 4.0) * DEPTH_STEPS + fract(jitter * 61.0));
        for (var part = 0.0; part < parts; part += 1.0) {
            let place = start + span * ((part + jitter) / parts);
            if all(abs(place - 0.5) < vec3f(0.499)) {
                let sum = texel_of(map, vec2u(place.xy * FUR_MAP_SIDE));
                let far = u32(place.z * DISTANCE_STEPS + 0.5);
                atomicAdd(&sums[sum], weight);
                atomicAdd(&sums[sum + 1u], weight * far);
                atomicAdd(&sums[sum + 2u], weight * far * far);
            }
        }
    }
}

// Blurs the sums, and turns them into the maps.
@compute @workgroup_size(64)
fn moments(@builtin(global_invocation_id) id: vec3u) {
    let side = u32(FUR_MAP_SIDE);
    let map = fur_thread(id) / (side * side);
    let texel = vec2u(fur_thread(id), fur_thread(id) / side) % side;
    var sum = vec3u();
    let taps = select(0u, 9u, map == FUR_AMBIENT || map < u32(frame.screen.w));
    for (var tap = 0u; tap < taps; tap++) {
        let offset = vec2u(tap % 3u, tap / 3u);
        let at = texel_of(map, clamp(texel + offset, vec2u(1u), vec2u(side)) - 1u);
        let weight = (1u + (offset.x & 1u)) * (1u + (offset.y & 1u));
        sum += weight * vec3u(atomicLoad(&sums[at]), atomicLoad(&sums[at + 1u]), atomicLoad(&sums[at + 2u]));
    }
    let total = max(sum.x, 1u);
    // About a whole number near the mean, the squares are small again, whatever has overflowed.
    let near = sum.y / total;
    let excess = f32(sum.y - near * total) / f32(total);
    let variance = f32(sum.z - 2u * near * sum.y + near * near * sum.x) / f32(total) - excess * excess;
    let bell = vec2f(f32(near) + excess, sqrt(max(variance, 0.0))) / DISTANCE_STEPS - vec2f(0.5, 0.0);
    // The last channel lets the sampler leave out texels with no fur.
    let filled = min(f32(sum.x), 1.0);
    let depth = f32(sum.x) / (16.0 * DEPTH_STEPS);
    textureStore(maps, texel + side * vec2u(map & 1u, map >> 1u), vec4f(depth, bell * filled, filled));
}
