// Poses the mesh, then finds each vertex's normal, compression and ambient occlusion.

struct Job {
    world_from_rig: mat4x4f,
    world_from_head: mat4x4f,
    // The ball in head space within which occlusion is found.
    ball: vec4f,
    vertex_count: u32,
    sample_count: u32,
    // Where each list starts in `tables`. A list of rows begins with each row's start.
    rest: u32,
    shapes: u32,
    skin: u32,
    fans: u32,
    samples: u32,
    // Where the joints start in `motion`, after the shapes' weights.
    joints: u32,
    // Where the shaped vertices start there, or zero if the shapes make them.
    given: u32,
}

struct Extras {
    // How far the open directions lean away from the normal, and the unsmoothed same with its share.
    lean: vec4f,
    raw: vec4f,
    // The compression tensor in rest space: xx, yy, zz and xy, yz, zx.
    squeeze: vec4f,
    shear: vec4f,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage> tables: array<u32>;
@group(0) @binding(2) var<storage> motion: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> positions: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> normals: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> extras: array<Extras>;
@group(0) @binding(6) var<storage, read_write> heights: array<atomic<u32>>;
@group(0) @binding(7) var<uniform> axes: array<mat3x3f, AXES>;

fn thread(id: vec3u) -> u32 { return id.y * ROW + id.x; }

fn vector(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(tables[at], tables[at + 1u], tables[at + 2u]));
}

fn rest(vertex: u32) -> vec3f { return vector(job.rest + 3u * vertex); }

@compute @workgroup_size(64)
fn pose(@builtin(global_invocation_id) id: vec3u) {
    let vertex = thread(id);
    if vertex >= job.vertex_count { return; }
    var shaped = rest(vertex);
    if job.given > 0u {
        shaped = motion[job.given + vertex].xyz;
    } else {
        let last = tables[job.shapes + vertex + 1u];
        for (var at = tables[job.shapes + vertex]; at < last; at += 4u) {
            let weight = motion[tables[at]].x;
            if weight != 0.0 { shaped += weight * vector(at + 1u); }
        }
    }
    var moved = shaped;
    let last_joint = tables[job.skin + vertex + 1u];
    for (var at = tables[job.skin + vertex]; at < last_joint; at += 2u) {
        let row = job.joints + 3u * tables[at];
        let shift = vec4f(shaped, 1.0) * mat3x4f(motion[row], motion[row + 1u], motion[row + 2u]);
        moved += bitcast<f32>(tables[at + 1u]) * shift;
    }
    positions[vertex] = job.world_from_rig * vec4f(moved, 1.0);
}

@compute @workgroup_size(64)
fn surface(@builtin(global_invocation_id) id: vec3u) {
    let vertex = thread(id);
    if vertex >= job.vertex_count { return; }
    let here = positions[vertex].xyz;
    let here_at_rest = rest(vertex);
    var normal = vec3f();
    var squeeze = vec3f();
    var shear = vec3f();
    var total = 1e-30;
    let last = tables[job.fans + vertex + 1u];
    for (var at = tables[job.fans + vertex]; at < last; at += 2u) {
        let a = positions[tables[at]].xyz - here;
        let b = positions[tables[at + 1u]].xyz - here;
        normal += cross(a, b);
        // Green's strain, from the edges' products and the basis dual to those at rest.
        let a0 = rest(tables[at]) - here_at_rest;
        let b0 = rest(tables[at + 1u]) - here_at_rest;
        let up = cross(a0, b0);
        let area = max(length(up), 1e-14);
        let u = cross(b0, up / area) / area;
        let v = cross(up / area, a0) / area;
        let uu = dot(a0, a0) - dot(a, a);
        let uv = dot(a0, b0) - dot(a, b);
        let vv = dot(b0, b0) - dot(b, b);
        squeeze += area * (uu * u * u + 2.0 * uv * u * v + vv * v * v);
        shear += area * (uu * u * u.yzx + uv * (u * v.yzx + v * u.yzx) + vv * v * v.yzx);
        total += 2.0 * area;
    }
    normal *= 1e6;
    normals[vertex] = vec4f(select(vec3f(0.0, 0.0, 1.0), normalize(normal), dot(normal, normal) > 0.0), 1.0);
    extras[vertex].squeeze = vec4f(squeeze / total, 0.0);
    extras[vertex].shear = vec4f(shear / total, 0.0);
}

// Occlusion comes from small height maps of the head along both ways of each axis. Points scattered
// over the triangles fill them, which costs a software driver far less than drawing the mesh so often.

const HALF = f32(GRID) / 2.0;
const STEPS = 1024.0;

// From the world to head space, in texels from the ball's centre.
fn in_grid(point: vec3f) -> vec3f {
    return (turned(point - job.world_from_head[3].xyz) - job.ball.xyz) * (HALF / job.ball.w);
}

fn turned(way: vec3f) -> vec3f { return (vec4f(way, 0.0) * job.world_from_head).xyz; }

fn cell(axis: u32, behind: bool, texel: vec2f) -> u32 {
    let at = vec2u(clamp(texel, vec2f(0.0), vec2f(f32(GRID - 1u))));
    return ((2u * axis + u32(behind)) * GRID + at.y) * GRID + at.x;
}

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    if thread(id) >= job.sample_count { return; }
    let at = job.samples + 4u * thread(id);
    let a = positions[tables[at]].xyz;
    let b = positions[tables[at + 1u]].xyz - a;
    let c = positions[tables[at + 2u]].xyz - a;
    let share = unpack2x16unorm(tables[at + 3u]);
    let point = in_grid(a + share.x * b + share.y * c);
    let normal = normalize(turned(cross(b, c)) * 1e6 + 1e-12);
    for (var axis = 0u; axis < AXES; axis++) {
        let p = point * axes[axis];
        let n = normal * axes[axis];
        let texel = floor(p.xy + HALF);
        let height = p.z * sign(n.z) - dot(n.xy, texel + 0.5 - HALF - p.xy) / max(abs(n.z), 0.5);
        if max(abs(p.x), abs(p.y)) < HALF {
            atomicMax(&heights[cell(axis, n.z < 0.0, texel)], u32(max(height + 4.0 * HALF, 0.0) * STEPS));
        }
    }
}

@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    let vertex = thread(id);
    if vertex >= job.vertex_count { return; }
    let normal = turned(normals[vertex].xyz);
    let point = in_grid(positions[vertex].xyz) + 0.3 * normal;
    var open = vec4f();
    var whole = vec4f();
    for (var axis = 0u; axis < AXES; axis++) {
        let p = point * axes[axis];
        let n = normal * axes[axis];
        let slope = n.xy / max(abs(n.z), 0.25);
        let place = p.xy + HALF - 0.5;
        var seen = 0.0;
        for (var corner = 0u; corner < 4u; corner++) {
            let texel = floor(place) + vec2f(vec2u(corner & 1u, corner >> 1u));
            let near = 1.0 - abs(texel - place);
            let top = f32(atomicLoad(&heights[cell(axis, n.z < 0.0, texel)])) / STEPS - 4.0 * HALF;
            let own = p.z * sign(n.z) + max(-dot(slope, texel - place), 0.0);
            seen += near.x * near.y * saturate(1.1 + 1.5 * (own - top));
        }
        let way = vec4f(axes[axis][2] * n.z, abs(n.z));
        open += seen * way;
        whole += way;
    }
    let within = 1.0 - smoothstep(0.85 * HALF, HALF, length(point));
    let lean = normalize(open.xyz + 0.1 * whole.xyz) - normalize(whole.xyz);
    let in_world = job.world_from_head * vec4f(lean * within, 0.0);
    extras[vertex].raw = vec4f(in_world.xyz, mix(1.0, open.w / whole.w, within));
}

@compute @workgroup_size(64)
fn soften(@builtin(global_invocation_id) id: vec3u) {
    let vertex = thread(id);
    if vertex >= job.vertex_count { return; }
    let here = positions[vertex].xyz;
    var sum = extras[vertex].raw;
    var total = 1.0;
    let last = tables[job.fans + vertex + 1u];
    for (var at = tables[job.fans + vertex]; at < last; at += 2u) {
        let apart = (positions[tables[at]].xyz - here) * (HALF / job.ball.w);
        let weight = 0.6 * exp(-0.5 * dot(apart, apart));
        sum += weight * extras[tables[at]].raw;
        total += weight;
    }
    extras[vertex].lean = sum / total;
    normals[vertex].w = sum.w / total;
}
