// Keeps the guides out of the posed skin, once for each pose. A search walks the mesh downhill from
// the skin under the point before, and from what a grid says is near, such as an ear.

// A guide's distance from the skin, in its segments.
const CLEARANCE = 0.04;

// Marks the cells round each sample of the skin with its vertex, if it is their nearest.
@compute @workgroup_size(64)
fn sow(@builtin(global_invocation_id) id: vec3u) {
    if fur_thread(id) >= job.sample_count { return; }
    let at = job.first_sample + 4u * fur_thread(id);
    let corners = vec3u(tables[at], tables[at + 1u], tables[at + 2u]);
    let share = unpack2x16unorm(tables[at + 3u]);
    let weights = vec3f(1.0 - share.x - share.y, share);
    let place = mat3x3f(positions[corners.x].xyz, positions[corners.y].xyz, positions[corners.z].xyz) * weights / job.cell;
    for (var index = 0u; index < 27u; index++) {
        let cell = floor(place) + vec3f(vec3u(index, index / 3u, index / 9u) % 3u) - 1.0;
        let nearness = u32(255.0 - 90.0 * distance(cell + 0.5, place));
        atomicMax(&grid[cell_at(cell)], (nearness << 24u) | heaviest(corners, weights));
    }
}

fn heaviest(corners: vec3u, weights: vec3f) -> u32 {
    return select(select(corners.z, corners.y, weights.y >= weights.z), corners.x, weights.x >= max(weights.y, weights.z));
}

fn on_edge(point: vec3f, edge: vec3f) -> f32 { return saturate(dot(point, edge) / max(dot(edge, edge), 1e-20)); }

// The weights on the edges `a` and `b` of their triangle's point nearest to `point`.
fn on_triangle(point: vec3f, a: vec3f, b: vec3f) -> vec2f {
    let normal = cross(a, b);
    let within = vec2f(dot(cross(point, b), normal), dot(cross(a, point), normal)) / max(dot(normal, normal), 1e-36);
    let across = on_edge(point - a, b - a);
    let rim = mat3x2f(on_edge(point, a), 0.0, 0.0, on_edge(point, b), 1.0 - across, across);
    let places = mat2x3f(a, b) * rim;
    let gaps = vec3f(distance(places[0], point), distance(places[1], point), distance(places[2], point));
    let outside = select(select(rim[2], rim[1], gaps.y <= gaps.z), rim[0], gaps.x <= min(gaps.y, gaps.z));
    return select(outside, within, min(within.x, within.y) > 0.0 && within.x + within.y < 1.0);
}

struct Nearest {
    corners: vec3u,
    weights: vec3f,
    place: vec3f,
    gap: f32,
}

fn downhill(point: vec3f, start: u32) -> Nearest {
    var best = Nearest(vec3u(start), vec3f(1.0, 0.0, 0.0), positions[start].xyz, 1e9);
    var vertex = start;
    for (var moves = 0; moves < 24; moves++) {
        let here = positions[vertex].xyz;
        let last = tables[vertex + 1u];
        for (var at = tables[vertex]; at < last; at += 2u) {
            let corners = vec3u(vertex, tables[at], tables[at + 1u]);
            let edges = mat2x3f(positions[corners.y].xyz - here, positions[corners.z].xyz - here);
            let share = on_triangle(point - here, edges[0], edges[1]);
            let gap = distance(edges * share, point - here);
            if gap < best.gap {
                best = Nearest(corners, vec3f(1.0 - share.x - share.y, share), here + edges * share, gap);
            }
        }
        let next = heaviest(best.corners, best.weights);
        if next == vertex { break; }
        vertex = next;
    }
    return best;
}

fn normal_at(skin: Nearest) -> vec3f {
    let at = skin.corners;
    return way_of(mat3x3f(normals[at.x].xyz, normals[at.y].xyz, normals[at.z].xyz) * skin.weights);
}

fn nearest(point: vec3f, start: u32) -> Nearest {
    var best = Nearest(vec3u(start), vec3f(1.0, 0.0, 0.0), point, 1e9);
    var normal = vec3f();
    var seed = start;
    // After `start`, the point's own cell and then those on each side, for the other face of a fold.
    var tried = 0u;
    loop {
        let found = downhill(point, seed);
        if found.gap < best.gap {
            best = found;
            normal = normal_at(best);
        }
        var is_new = false;
        while !is_new && tried < 4u {
            let side = select(select(normal, -normal, tried == 2u), way_of(point - positions[start].xyz), tried == 3u);
            let mark = atomicLoad(&grid[cell_at(floor(point / job.cell + side * min(f32(tried), 1.0)))]);
            let other = mark & 0xffffffu;
            is_new = mark != 0u && other != seed
                && (dot(normals[other].xyz, normal) < 0.8 || distance(positions[other].xyz, point) < best.gap);
            seed = select(seed, other, is_new);
            tried++;
        }
        if !is_new { break; }
    }
    return best;
}

// Carries the last step to the new pose, and lifts what that puts in the skin.
@compute @workgroup_size(64)
fn settle(@builtin(global_invocation_id) id: vec3u) {
    let guide = fur_thread(id);
    if guide >= job.guide_count { return; }
    let pose = guides[guide].now;
    let axes = axes_of(pose);
    let root = guides[guide].root;
    var vertex = heaviest(root.vertices, vec3f(1.0 - root.weights.x - root.weights.y, root.weights));
    var anchor = vec3f();
    let first = guide * POINTS;
    points[first].shown = vec4f(pose.origin, 0.0);
    for (var at = first + 1u; at < first + POINTS; at++) {
        let rest = points[at].rest.xyz;
        let reach = max(distance(rest, points[at - 1u].rest.xyz), 1e-9);
        var way = way_of(axes * points[at].local.xyz - anchor + 1e-4 * reach * axes[2]);
        var wall = vec4f();
        var beneath = vertex;
        // Each attempt aims further out, which gets a point out of a crease.
        for (var attempt = 0; attempt < 8; attempt++) {
            let point = pose.origin + anchor + way * reach;
            let skin = nearest(point, vertex);
            let smooth_normal = normal_at(skin);
            let away = way_of(point - skin.place);
            // Past an open edge, such as the neck's, a point is beside the skin and not behind it.
            let outward = select(away, -away, dot(away, smooth_normal) < -0.2);
            let normal = select(smooth_normal, outward, skin.gap > 0.01 * reach);
            wall = vec4f(normal, dot(normal, skin.place - pose.origin) + CLEARANCE * reach);
            beneath = heaviest(skin.corners, skin.weights);
            if dot(normal, point - skin.place) > 0.5 * CLEARANCE * reach { break; }
            let extra = CLEARANCE * (exp2(f32(attempt)) - 1.0);
            way = lifted(way, normal, (wall.w - dot(anchor, normal)) / reach + min(extra, 0.7));
        }
        vertex = beneath;
        anchor += way * reach;
        points[at].wall = vec4f(wall.xyz * axes, wall.w);
        points[at].shown = vec4f(pose.origin + anchor, 0.0);
        points[at].sway = vec4f(anchor - axes * rest, 0.0);
    }
}
