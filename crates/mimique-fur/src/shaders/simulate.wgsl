// The guides' dynamics. Each point follows the one before it (Müller, Kim and Chentanez, 2012), so
// lengths are exact after one sweep. Springs are implicit, and stable at any stiffness.

const STEP = 1.0 / 120.0;
const GRID = 64u;

// A point's weight in the grid of crowding, which counts in whole numbers so that order is no matter.
const WHOLE = 1024.0;

struct Step {
    wind: vec3f,
    // Seconds since the reset.
    time: f32,
    // How far the skin is from the last pose to the new one.
    share: f32,
    fresh: u32,
    guide_count: u32,
    sample_count: u32,
    first_sample: u32,
    cell: f32,
    crowd_cell: f32,
    crowd_norm: f32,
}

struct Guide {
    root: Root,
    stiffness: f32,
    bend_stiffness: f32,
    damping: f32,
    gravity: f32,
    self_collision: f32,
    before: Pose,
    now: Pose,
}

@group(0) @binding(0) var<uniform> job: Step;
@group(0) @binding(1) var<storage> positions: array<vec4f>;
@group(0) @binding(2) var<storage> normals: array<vec4f>;
@group(0) @binding(3) var<storage> tables: array<u32>;
@group(0) @binding(4) var<storage, read_write> guides: array<Guide>;
@group(0) @binding(5) var<storage, read_write> points: array<Point>;
@group(0) @binding(6) var<storage, read_write> grid: array<atomic<u32>>;

fn cell_at(cell: vec3f) -> u32 {
    let at = bitcast<vec3u>(vec3i(cell)) & vec3u(GRID - 1u);
    return (at.z * GRID + at.y) * GRID + at.x;
}

// Takes the new pose of each root.
@compute @workgroup_size(64)
fn follow(@builtin(global_invocation_id) id: vec3u) {
    let guide = fur_thread(id);
    if guide >= job.guide_count { return; }
    let pose = pose_of(guides[guide].root);
    guides[guide].before = guides[guide].now;
    guides[guide].now = pose;
    let axes = axes_of(pose);
    for (var at = guide * POINTS; at < (guide + job.fresh) * POINTS; at++) {
        let rest = points[at].rest;
        let place = vec4f(pose.origin + axes * rest.xyz, 0.0);
        points[at] = Point(rest, place, vec4f(), place, place, vec4f(), rest, vec4f());
    }
}

fn corner_of(index: u32) -> vec3f { return vec3f(vec3u(index, index >> 1u, index >> 2u) & vec3u(1u)); }

fn weight_at(corner: vec3f, within: vec3f) -> u32 {
    let near = 1.0 - abs(corner - within);
    return u32(near.x * near.y * near.z * WHOLE);
}

// Counts how much more hair there is in each cell than the groom puts there.
@compute @workgroup_size(64)
fn crowd(@builtin(global_invocation_id) id: vec3u) {
    let at = fur_thread(id);
    if at >= job.guide_count * POINTS { return; }
    let place = points[at].place.xyz / job.crowd_cell;
    let goal = points[at].goal.xyz / job.crowd_cell;
    for (var index = 0u; index < 8u; index++) {
        let corner = corner_of(index);
        atomicAdd(&grid[cell_at(floor(place) + corner)], weight_at(corner, fract(place)));
        atomicAdd(&grid[cell_at(floor(goal) + corner)], 0u - weight_at(corner, fract(goal)));
    }
}

// The way out of the crowd of other points, in metres (Petrovic, Henne and Anderson, 2005).
fn jostle(point: vec3f) -> vec3f {
    let place = point / job.crowd_cell;
    var slope = vec3f();
    for (var index = 0u; index < 8u; index++) {
        let corner = corner_of(index);
        let count = atomicLoad(&grid[cell_at(floor(place) + corner)]) - weight_at(corner, fract(place));
        let near = 1.0 - abs(corner - fract(place));
        slope += max(f32(bitcast<i32>(count)), 0.0) * (2.0 * corner - 1.0) * near.yzx * near.zxy;
    }
    let push = -slope * job.crowd_norm / WHOLE;
    return push / max(length(push), 1.0) * job.crowd_cell;
}

// The share of the way to its goal that a spring of this frequency goes in a step.
fn spring(hertz: f32) -> f32 {
    let angle = 6.2831853 * hertz * STEP;
    return angle * angle / (1.0 + angle * angle);
}

// Turns `offset` by the least rotation from `was` to `is`.
fn bent(offset: vec3f, was: vec3f, is: vec3f) -> vec3f {
    let axis = cross(was, is);
    let cosine = dot(was, is);
    return offset * cosine + cross(axis, offset) + axis * (dot(axis, offset) / max(1.0 + cosine, 0.01));
}

// The direction nearest to `way` that rises along `normal` by at least `rise`.
fn lifted(way: vec3f, normal: vec3f, rise: f32) -> vec3f {
    let sine = clamp(rise, -1.0, 1.0);
    let along = way_of(way - normal * dot(way, normal) + 1e-5 * normal.yzx * vec3f(1.0, -1.0, 0.5));
    return way_of(select(way, along * sqrt(1.0 - sine * sine) + normal * sine, dot(way, normal) < sine));
}

// Gusts travel downwind, and differ from place to place.
fn wind_at(point: vec3f) -> vec3f {
    let phase = vec3f(7.1, 11.3, 17.9) * (job.time - 6.0 * dot(point, way_of(job.wind)));
    let eddy = sin(phase + 2.0 * sin(point.yzx * 70.0 + phase.zxy * 0.37));
    return job.wind * (1.0 + 0.2 * (eddy.x + eddy.y + eddy.z)) + 0.3 * length(job.wind) * eddy;
}

@compute @workgroup_size(64)
fn integrate(@builtin(global_invocation_id) id: vec3u) {
    let index = fur_thread(id);
    if index >= job.guide_count { return; }
    let guide = guides[index];
    let origin = mix(guide.before.origin, guide.now.origin, job.share);
    let lie = mix(guide.before.lie, guide.now.lie, job.share);
    let axes = axes_of(Pose(origin, lie, mix(guide.before.normal, guide.now.normal, job.share)));
    let keep = exp(-STEP * (3.0 + 100.0 * guide.damping));
    let straighten = spring(14.0 * guide.bend_stiffness);
    let first = index * POINTS;
    points[first].place = vec4f(origin, 0.0);
    points[first].goal = vec4f(origin, 0.0);

    // Of the point before, in the root's axes: its place, its groomed place and its own velocity,
    // and the way that it was reached, now and as groomed.
    var anchor = vec3f();
    var anchor_rest = vec3f();
    var anchor_drift = vec3f();
    var way = vec3f(0.0, 0.0, 1.0);
    var way_at_rest = way;
    for (var at = first + 1u; at < first + POINTS; at++) {
        let rest = points[at].rest.xyz;
        let old = points[at].place.xyz;
        let goal = origin + axes * rest;
        let carried = (goal - points[at].goal.xyz) / STEP;
        let along = f32(at - first) / f32(POINTS - 1u);
        let span = rest - anchor_rest;
        let reach = length(span);

        let wind = wind_at(old) * axes;
        let force = 3.0 * (wind - 0.7 * way * dot(wind, way))
            + (vec3f(0.0, -9.81 * guide.gravity, 0.0) + 9000.0 * guide.self_collision * jostle(old)) * axes;
        // Damping slows motion against the skin, and bending the motion against the point before.
        let own = (points[at].velocity.xyz - carried) * axes;
        let drift = mix(own, anchor_drift, sqrt(straighten) * 0.6) * keep + force * STEP;
        let start = (old + carried * STEP - origin) * axes;
        var place = start + drift * STEP;
        place = mix(place, rest, spring(22.0 * guide.stiffness * (1.0 + 1.5 * (1.0 - along))));
        place = mix(place, anchor + bent(span, way_at_rest, way), straighten);

        let wall = points[at].wall;
        let rise = (wall.w - dot(anchor, wall.xyz)) / max(reach, 1e-9);
        way = lifted(way_of(place - anchor + 1e-4 * span), wall.xyz, rise);
        way_at_rest = way_of(span);
        anchor += way * reach;
        anchor_rest = rest;
        anchor_drift = (anchor - start) / STEP;
        points[at].place = vec4f(origin + axes * anchor, 0.0);
        points[at].goal = vec4f(goal, 0.0);
        points[at].velocity = vec4f(carried + axes * anchor_drift, 0.0);
        points[at].local = vec4f(anchor, 0.0);
    }
}
