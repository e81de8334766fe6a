// What all of the fur's shaders share.

// A place on a triangle, and the way that hair lies there, as weights on the triangle's edges.
struct Root {
    vertices: vec3u,
    // For a strand, how far its fibres stray from it.
    spread: f32,
    weights: vec2f,
    lie: vec2f,
}

// A point of a guide.
struct Point {
    // The groomed place, in the root's axes.
    rest: vec4f,
    // Where it is drawn, and how far that is from the groomed place.
    shown: vec4f,
    sway: vec4f,
    // At the last step: its place, its groomed place, and its velocity.
    place: vec4f,
    goal: vec4f,
    velocity: vec4f,
    // That place, and the plane of the nearest skin, in the root's axes.
    local: vec4f,
    wall: vec4f,
}

struct Strand {
    root: Root,
    guides: vec3u,
    // How far along its guides its tip is.
    extent: f32,
    // Its guides' weights.
    shares: vec3f,
    roughness: f32,
    root_color: vec3f,
    root_width: f32,
    tip_color: vec3f,
    tip_width: f32,
    // Their depth, the first one's phase, and their number.
    bands: vec3f,
    specular: f32,
}

fn fur_thread(id: vec3u) -> u32 { return id.y * 65536u + id.x; }

fn way_of(offset: vec3f) -> vec3f { return offset * inverseSqrt(max(dot(offset, offset), 1e-24)); }

// From 0 to 1.
fn chance(seed: u32) -> f32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return f32(((word >> 22u) ^ word) >> 8u) / 16777216.0;
}
