// Draws strands with their exact coverage, in a way that no order of threads can change.
//
// `sort` keeps the depth and coverage of each pixel's nearest few strands. `gather` draws them all
// again, and adds up each one's light, dimmed by those in front of it.

const LAYERS = 6u;

// The radius of the pixel filter.
const FILTER = 0.85;

// Steps in a unit of the sums.
const STEPS = 262144.0;

// The rows that are drawn at once.
struct Band {
    first: u32,
    rows: u32,
}

struct Pixel {
    // Metres to the skin.
    wall: f32,
    // Nearest first: the inverted bits of the depth, then eight of coverage.
    layers: array<atomic<u32>, LAYERS>,
    // The weighted light, the weights, and the optical depth.
    sums: array<atomic<u32>, 5>,
}

@group(1) @binding(0) var<uniform> band: Band;
@group(1) @binding(1) var<storage> dots: array<vec4f>;
@group(1) @binding(2) var<storage> colors: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> pixels: array<Pixel>;
@group(1) @binding(4) var skin_depth: texture_2d<f32>;
@group(1) @binding(5) var picture: texture_storage_2d<rgba16float, write>;
@group(1) @binding(6) var distances: texture_storage_2d<r32float, write>;

fn nearness(depth: f32) -> u32 { return ~(bitcast<u32>(depth) << 1u) & 0xffffff00u; }

fn layer_depth(layer: u32) -> f32 { return bitcast<f32>(~layer >> 1u); }

fn layer_cover(layer: u32) -> f32 { return f32(layer & 255u) / 255.0; }

fn pixel_of(index: u32) -> vec2i {
    let width = u32(frame.screen.x);
    return vec2i(vec2u(index % width, band.first + index / width));
}

fn skin_at(pixel: vec2i) -> f32 {
    return textureLoad(skin_depth, clamp(pixel, vec2i(), vec2i(frame.screen.xy) - 1), 0).r;
}

@compute @workgroup_size(64)
fn clear(@builtin(global_invocation_id) id: vec3u) {
    let at = fur_thread(id);
    if at >= band.rows * u32(frame.screen.x) { return; }
    let pixel = pixel_of(at);
    // At the edge of an ear, the fur behind it shows in part of the pixel.
    let across = max(skin_at(pixel + vec2i(1, 0)), skin_at(pixel - vec2i(1, 0)));
    let beside = eye_distance(max(across, max(skin_at(pixel + vec2i(0, 1)), skin_at(pixel - vec2i(0, 1)))));
    let own = eye_distance(skin_at(pixel));
    pixels[at].wall = select(own, beside, beside - own > 12.0 * pixel_size(own));
}

fn filtered(offset: f32) -> f32 { return smoothstep(-FILTER, FILTER, offset); }

fn keep(at: u32, depth: f32, cover: f32) {
    var layer = nearness(depth) | max(u32(cover * 255.0 + 0.5), 1u);
    if layer <= atomicLoad(&pixels[at].layers[LAYERS - 1u]) { return; }
    for (var slot = 0u; slot < LAYERS && layer != 0u; slot++) {
        layer = min(layer, atomicMax(&pixels[at].layers[slot], layer));
    }
}

fn add(at: u32, depth: f32, cover: f32, color: vec3f) {
    // The margin keeps a strand from shading itself if the two passes round differently.
    let own = nearness(depth) + 511u;
    var through = 1.0;
    var slot = 0u;
    var layer = 0u;
    for (; slot < LAYERS; slot++) {
        layer = atomicLoad(&pixels[at].layers[slot]);
        if layer <= own { break; }
        through *= 1.0 - layer_cover(layer);
    }
    if slot == LAYERS {
        // Behind the layers, the fur is taken to go on as densely as among them.
        let last = layer_depth(layer);
        let thickness = last - layer_depth(atomicLoad(&pixels[at].layers[0])) + 0.002 * frame.range.x;
        let beyond = 1.0 + 0.5 * (1.0 - through) * (depth - last) / thickness;
        through /= beyond * beyond;
    }
    if through < 0.002 { return; }
    let sum = vec4u(vec4f(color, 1.0) * (cover * through * STEPS) + 0.5);
    atomicAdd(&pixels[at].sums[0], sum.r);
    atomicAdd(&pixels[at].sums[1], sum.g);
    atomicAdd(&pixels[at].sums[2], sum.b);
    atomicAdd(&pixels[at].sums[3], sum.a);
    atomicAdd(&pixels[at].sums[4], u32(-log(1.0 - cover) * STEPS));
}

// Visits the pixels of the segment that starts at a point, a column at a time along its longer axis.
fn trace(point: u32, gathers: bool) {
    if point >= arrayLength(&dots) || point % POINTS == POINTS - 1u { return; }
    var a = dots[point];
    var b = dots[point + 1u];
    if max(a.w, b.w) < 0.0 || min(a.z, b.z) < frame.lens.z { return; }
    var low = vec2f(0.0, f32(band.first));
    var high = vec2f(frame.screen.x, f32(band.first + band.rows));
    var stride = vec2u(1u, u32(frame.screen.x));
    if abs(b.y - a.y) > abs(b.x - a.x) {
        a = a.yxzw;
        b = b.yxzw;
        low = low.yx;
        high = high.yx;
        stride = stride.yx;
    }
    a.w = abs(a.w);
    b.w = abs(b.w);
    let span = b - a;
    let cosine = abs(span.x) / max(length(span.xy), 1e-9);
    let margin = (0.5 * max(a.w, b.w) + FILTER) / max(cosine, 0.7);
    if max(a.y, b.y) + margin < low.y || min(a.y, b.y) - margin > high.y { return; }
    var start = vec4f();
    var end = vec4f();
    if gathers {
        start = colors[point];
        end = colors[point + 1u];
    }
    let contrast = floor(vec2f(start.w, end.w) / 16.0);
    let phase = vec2f(start.w, end.w) - 16.0 * contrast;
    let last = min(ceil(max(a.x, b.x) - 0.5), high.x);
    for (var x = max(ceil(min(a.x, b.x) - 0.5), low.x); x < last; x += 1.0) {
        let share = saturate((x + 0.5 - a.x) / span.x);
        let here = a + span * share;
        // A triangle wave, clipped towards a square.
        let wave = clamp(6.0 * abs(fract(mix(phase.x, phase.y, share)) - 0.5) - 1.5, -1.0, 1.0);
        let color = mix(start.rgb, end.rgb, share) * (1.0 + wave * mix(contrast.x, contrast.y, share) / 63.0);
        let reach = (0.5 * here.w + 0.9 * FILTER) / cosine;
        let top = min(ceil(here.y + reach - 0.5), high.y);
        for (var y = max(ceil(here.y - reach - 0.5), low.y); y < top; y += 1.0) {
            let at = dot(vec2u(vec2f(x, y) - low), stride);
            let offset = (y + 0.5 - here.y) * cosine;
            let cover = min(filtered(offset + 0.5 * here.w) - filtered(offset - 0.5 * here.w), 0.998);
            if here.z < pixels[at].wall {
                if gathers { add(at, here.z, cover, color); } else { keep(at, here.z, cover); }
            }
        }
    }
}

@compute @workgroup_size(64)
fn sort(@builtin(global_invocation_id) id: vec3u) { trace(fur_thread(id), false); }

@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) id: vec3u) { trace(fur_thread(id), true); }

@compute @workgroup_size(64)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    let at = fur_thread(id);
    if at >= band.rows * u32(frame.screen.x) { return; }
    let light = vec3u(atomicLoad(&pixels[at].sums[0]), atomicLoad(&pixels[at].sums[1]), atomicLoad(&pixels[at].sums[2]));
    let weight = f32(max(atomicLoad(&pixels[at].sums[3]), 1u));
    let cover = 1.0 - exp(-f32(atomicLoad(&pixels[at].sums[4])) / STEPS);
    // The fur's depth is where half of its coverage is reached.
    var depth = frame.lens.w;
    var through = 1.0;
    for (var slot = 0u; slot < LAYERS && 1.0 - through < 0.5 * cover; slot++) {
        let layer = atomicLoad(&pixels[at].layers[slot]);
        depth = select(layer_depth(layer), depth, layer == 0u);
        through *= 1.0 - layer_cover(layer);
    }
    textureStore(picture, pixel_of(at), vec4f(vec3f(light) / weight, 1.0) * cover);
    textureStore(distances, pixel_of(at), vec4f(depth));
}
