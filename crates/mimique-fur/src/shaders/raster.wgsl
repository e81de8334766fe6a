// Draws strands with their exact coverage, in a way that no order of threads can change.
//
// `sort` keeps the depth and coverage of each pixel's nearest few strands. `gather` draws them all
// again, and adds up each one's light, dimmed by those in front of it.

const LAYERS = 4u;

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
    // The weighted light and the weights, of the layers and then of all behind them.
    sums: array<atomic<u32>, 8>,
    optical_depth: atomic<u32>,
}

@group(1) @binding(0) var<uniform> band: Band;
@group(1) @binding(1) var<storage> dots: array<vec4f>;
@group(1) @binding(2) var<storage> colors: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> pixels: array<Pixel>;
@group(1) @binding(4) var skin_depth: texture_2d<f32>;
@group(1) @binding(5) var picture: texture_storage_2d<rgba16float, write>;
@group(1) @binding(6) var distances: texture_storage_2d<r32float, write>;
@group(1) @binding(7) var<storage> strands: array<Strand>;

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

// The integral of the pixel filter, a tent, under which a strand has the same weight wherever it lies.
fn filtered(offset: vec3f) -> vec3f {
    let x = clamp(offset, vec3f(-1.0), vec3f(1.0));
    return x - 0.5 * x * abs(x);
}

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
        let beyond = 1.0 + 0.35 * (1.0 - through) * (depth - last) / thickness;
        through = select(0.0, 0.001 + through / (beyond * beyond * beyond * beyond), through > 0.004);
    }
    if through < 0.001 { return; }
    let first = select(0u, 4u, slot == LAYERS);
    let sum = vec4u(vec4f(color, 1.0) * (cover * through * STEPS) + 0.5);
    atomicAdd(&pixels[at].sums[first], sum.r);
    atomicAdd(&pixels[at].sums[first + 1u], sum.g);
    atomicAdd(&pixels[at].sums[first + 2u], sum.b);
    atomicAdd(&pixels[at].sums[first + 3u], sum.a);
    atomicAdd(&pixels[at].optical_depth, u32(-log(1.0 - cover) * STEPS));
}

// From -1 to 1.
fn chances(seed: u32) -> vec3f { return fract(chance(seed) * vec3f(1.0, 97.0, 9409.0)) * 2.0 - 1.0; }

// Visits the pixels of the segment that starts at a point, a column at a time along its longer axis.
//
// A real coat has several times the hairs that can be simulated and lit. So a strand's width is
// shared among three fibres, which wander about it and differ in length and shade.
fn trace(point: u32, gathers: bool) {
    if point >= arrayLength(&dots) || point % POINTS == POINTS - 1u { return; }
    var a = dots[point];
    var b = dots[point + 1u];
    if max(a.w, b.w) < 0.0 || min(a.z, b.z) < frame.lens.z { return; }
    var low = vec2f(0.0, f32(band.first));
    var high = vec2f(frame.screen.x, f32(band.first + band.rows));
    var stride = vec2u(1u, u32(frame.screen.x));
    var side = sign(b.x - a.x);
    if abs(b.y - a.y) > abs(b.x - a.x) {
        side = sign(a.y - b.y);
        a = a.yxzw;
        b = b.yxzw;
        low = low.yx;
        high = high.yx;
        stride = stride.yx;
    }
    a.w = abs(a.w);
    b.w = abs(b.w);
    let span = b - a;
    if abs(span.x) < 1e-4 { return; }
    let cosine = abs(span.x) / length(span.xy);
    let slope = span.y / span.x;

    let index = point / POINTS;
    let full = strands[index].root.spread / pixel_size(a.z);
    // Fibres too close to tell apart aren't worth the pixels that they would add.
    let spread = full * smoothstep(0.6, 2.8, full);
    let is_bundle = f32(full > 0.0);
    let margin = (0.5 * max(a.w, b.w) + 1.3 * spread + 1.0) / max(cosine, 0.7);
    if max(a.y, b.y) + margin < low.y || min(a.y, b.y) - margin > high.y { return; }
    let at_root = chances(3u * index) * spread;
    let at_tip = chances(3u * index + 1u) * 1.3 * spread;
    let differences = chances(3u * index + 2u) * is_bundle;
    let ends = select(vec3f(2.0), vec3f(0.95, 2.0, 0.8) + 0.12 * differences.zxy, full > 0.0);
    var start = vec3f();
    var end = vec3f();
    var bands = vec3f();
    if gathers {
        start = colors[point].rgb;
        end = colors[point + 1u].rgb;
        bands = strands[index].bands;
    }

    let overhang = abs(slope) * cosine * (0.5 * max(a.w, b.w) + 1.3 * spread);
    let last = min(ceil(max(a.x, b.x) + overhang - 0.5), high.x);
    for (var x = max(ceil(min(a.x, b.x) - overhang - 0.5), low.x); x < last; x += 1.0) {
        let on_axis = (x + 0.5 - a.x) / span.x;
        let share = saturate(on_axis);
        let here = a + span * share;
        let axis = a.y + span.y * on_axis;
        let along = (f32(point % POINTS) + share) / f32(POINTS - 1u);
        let middles = side * (mix(at_root, at_tip, along) + vec3f(-1.0, 0.0, 1.0) * here.w / 3.0);
        let halves = here.w / 6.0 * saturate((ends - along) * 4.0);
        // A triangle wave, clipped towards a square.
        let phases = bands.y + bands.z * along + 0.2 * differences.yzx;
        let waves = clamp(6.0 * abs(fract(phases) - 0.5) - 1.5, vec3f(-1.0), vec3f(1.0));
        let shades = (1.0 + waves * bands.x * smoothstep(0.05, 0.4, along)) * (1.0 + 0.3 * differences);
        let color = mix(start, end, share);

        let lows = select(vec3f(1e9), middles - halves, halves > vec3f());
        let highs = select(vec3f(-1e9), middles + halves, halves > vec3f());
        let top = min(ceil(axis + (max(max(highs.x, highs.y), highs.z) + 0.88) / cosine - 0.5), high.y);
        let bottom = max(ceil(axis + (min(min(lows.x, lows.y), lows.z) - 0.88) / cosine - 0.5), low.y);
        for (var y = bottom; y < top; y += 1.0) {
            let at = dot(vec2u(vec2f(x, y) - low), stride);
            let offset = (y + 0.5 - axis) * cosine;
            let covers = filtered(offset - middles + halves) - filtered(offset - middles - halves);
            let cover = covers.x + covers.y + covers.z;
            // Fibres off the axis are cut square, so that they meet those of the next segment.
            let beside = clamp(offset, min(min(lows.x, lows.y), lows.z), max(max(highs.x, highs.y), highs.z));
            let own = on_axis + beside * cosine * slope / span.x;
            if own >= 0.0 && own < 1.0 && cover > 0.0005 && here.z < pixels[at].wall {
                if gathers {
                    add(at, here.z, min(cover, 0.998), color * (dot(covers, shades) / cover));
                } else {
                    keep(at, here.z, min(cover, 0.998));
                }
            }
        }
    }
}

fn sum_at(at: u32, first: u32) -> vec4f {
    let sum = &pixels[at].sums;
    return vec4f(vec4u(atomicLoad(&sum[first]), atomicLoad(&sum[first + 1u]), atomicLoad(&sum[first + 2u]), atomicLoad(&sum[first + 3u]))) / STEPS;
}

@compute @workgroup_size(64)
fn sort(@builtin(global_invocation_id) id: vec3u) { trace(fur_thread(id), false); }

@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) id: vec3u) { trace(fur_thread(id), true); }

@compute @workgroup_size(64)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    let at = fur_thread(id);
    if at >= band.rows * u32(frame.screen.x) { return; }
    let cover = 1.0 - exp(-f32(atomicLoad(&pixels[at].optical_depth)) / STEPS);
    let front = sum_at(at, 0u);
    let back = sum_at(at, 4u);
    let light = front + back * (max(cover - front.a, 0.0) / max(back.a, 1e-6));
    // The fur's depth is where half of its coverage is reached.
    var depth = frame.lens.w;
    var through = 1.0;
    for (var slot = 0u; slot < LAYERS && 1.0 - through < 0.5 * cover; slot++) {
        let layer = atomicLoad(&pixels[at].layers[slot]);
        depth = select(layer_depth(layer), depth, layer == 0u);
        through *= 1.0 - layer_cover(layer);
    }
    textureStore(picture, pixel_of(at), vec4f(light.rgb / max(light.a, 1e-6), 1.0) * cover);
    textureStore(distances, pixel_of(at), vec4f(depth));
}
