// Skin's two drawings: into the buffers that it is lit from, and into the picture once it is lit.

fn random(cell: vec3i) -> vec3f {
    var v = vec3u(cell) * 1664525u + 1013904223u;
    v += v.yzx * v.zxy;
    v ^= v >> vec3u(16u);
    v += v.yzx * v.zxy;
    return vec3f(v >> vec3u(8u)) / 16777216.0;
}

// The gradient of the pores' height, and that height. Their tile lies in the plane of the axes that
// the skin at rest faces most, so it needs no UVs; it is too fine for its seams to show.
fn pores(rest: vec3f) -> vec4f {
    let way = abs(cross(dpdx(rest), dpdy(rest)));
    let u = select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 0.0, 1.0), way.x > max(way.y, way.z));
    let v = select(vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, 1.0), way.y > max(way.x, way.z));
    let axes = mat2x3f(u, v) * (1.0 / material.own[1].y);
    let texel = textureSampleGrad(pore_map, pore_sampler, rest * axes, 0.6 * dpdx(rest) * axes, 0.6 * dpdy(rest) * axes) - 128.0 / 255.0;
    return vec4f(u * texel.x + v * texel.y, texel.z) * material.own[1].x;
}

// The way along which the skin is most compressed, and by what share of its length. Skin that only
// narrows as it is pulled stays taut, so stretching across that way counts against it.
fn compression(in: Fragment) -> vec4f {
    let d = in.squeeze;
    let o = in.shear;
    let tensor = mat3x3f(d.x, o.x, o.z, o.x, d.y, o.y, o.z, o.y, d.z);
    // The tensor is flat, so its trace and its norm give its other two eigenvalues.
    let mean = 0.5 * (d.x + d.y + d.z);
    let gap = sqrt(max(0.5 * dot(d, d) + dot(o, o) - mean * mean, 0.0));
    let along = tensor * tensor - tensor * (mean - gap);
    let sizes = abs(vec3f(along[0].x, along[1].y, along[2].z));
    let way = select(select(along[2], along[1], sizes.y > sizes.z), along[0], sizes.x > max(sizes.y, sizes.z));
    return vec4f(unit(way), mean + gap + 0.8 * min(mean - gap, 0.0));
}

const WRINKLE = 0.0065;

// The gradient of ripples across `way`: Gabor noise, whose cells are long beside its wavelength.
fn ripples(rest: vec3f, way: vec3f) -> vec3f {
    let p = rest / (3.0 * WRINKLE);
    let ease = smoothstep(vec3f(), vec3f(1.0), fract(p));
    var sum = 0.0;
    for (var corner = 0; corner < 8; corner++) {
        let side = (vec3i(corner) >> vec3u(0u, 1u, 2u)) & vec3i(1);
        let near = mix(1.0 - ease, ease, vec3f(side));
        let dice = random(vec3i(floor(p)) + side);
        // Either sign of `way` gives the same furrow.
        let phase = 2.0 * PI * (2.0 + 2.0 * dice.x) * dot(fract(p) - vec3f(side) + dice - 0.5, way);
        // Furrows are narrow, and the ridges between them round.
        let furrow = sin(phase) / (1.35 - cos(phase));
        sum += near.x * near.y * near.z * furrow * (0.4 + 1.2 * dice.y * dice.y);
    }
    return way * sum;
}

struct SkinBuffers {
    // With the painted occlusion.
    @location(0) albedo: vec4f,
    // With and without detail.
    @location(1) normals: vec4f,
    // The way to the open sky, the share of it in sight, and the roughness.
    @location(2) ambient: vec4f,
    // With the depth.
    @location(3) factors: vec2u,
}

@fragment
fn skin_buffers(in: Fragment, @builtin(front_facing) front: bool) -> SkinBuffers {
    var s = surface_at(in, front);
    let pixel = pixel_size(view_depth(in.point));
    var slope = vec3f();
    if PORES {
        let fine = pores(in.rest);
        slope += 2.2 * fine.xyz;
        s.color *= 1.0 + fine.w * vec4f(0.12, 0.22, 0.25, 0.0);
    }
    if WRINKLES {
        let squeezed = compression(in);
        let amount = material.own[0].w * smoothstep(0.03, 0.3, squeezed.w);
        if OWN_MAP {
            let uv = uv_of(6u, in.uv);
            s.slope = mix(s.slope, slope_of(textureSample(own_map, own_sampler, uv).rgb, s.basis, uv), min(amount, 1.5));
        } else {
            slope += 0.38 * amount * smoothstep(3.0, 7.0, WRINKLE / pixel) * ripples(in.rest, squeezed.xyz);
        }
    }
    s.slope += s.basis * vec2f(dot(slope, dpdx(in.rest)), dot(slope, dpdy(in.rest)));
    if CUT && s.color.a < material.finish.w { discard; }
    let n = normalize(s.normal - s.slope);
    return SkinBuffers(
        vec4f(s.color.rgb, s.occlusion),
        vec4f(fold(n), fold(s.normal)),
        vec4f(fold(normalize(n + in.lean)), in.normal.w, s.roughness),
        vec2u(pack4x8unorm(material.own[0] / FACTOR), bitcast<u32>(view_depth(in.point))),
    );
}

@group(2) @binding(20) var lit_skin: texture_2d<f32>;

// Skin is lit at pixel centres. A sample at its edge takes the neighbour nearest to it in depth.
@fragment
fn stamp(in: Plain, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let own = relief(in.data.w);
    // Back faces are mostly hidden, so any skin will do for them.
    let close = select(24000.0, 2000.0 * pixel_size(in.data.w) + 0.002 * abs(own), front);
    var best = vec4f(0.0, 0.0, 0.0, 25000.0);
    for (var tap = 4; tap < 13 && best.a > close; tap++) {
        let at = vec2i(in.pixel.xy) + vec2i(tap % 3, tap / 3 % 3) - 1;
        let texel = textureLoad(lit_skin, clamp(at, vec2i(), vec2i(frame.screen.xy) - 1), 0);
        let gap = abs(texel.a - own);
        best = select(best, vec4f(texel.rgb, gap), gap < best.a);
    }
    let light = best.rgb + glow(in.data.xy);
    if is_cut(in) { discard; }
    return vec4f(light, 1.0);
}
