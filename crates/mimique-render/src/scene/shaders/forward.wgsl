// The materials that are lit as they are drawn: all but skin.

fn standard(in: Fragment, s: Surface) -> vec3f {
    let n = normalize(s.normal - s.slope);
    let v = normalize(frame.eye.xyz - in.point);
    let nv = max(dot(n, v), 0.01);
    let f0 = mix(vec3f(0.04), s.color.rgb, s.metal);
    let albedo = s.color.rgb * (1.0 - s.metal);
    let open = saturate(in.normal.w);
    let mirror = mirrored(f0, s.roughness, nv);
    var light = albedo * (1.0 - mirror) * matt_light(normalize(n + in.lean)) * bounced(open, albedo)
        + mirror * glossy_light(reflect(-v, n), s.roughness) * open * open;
    light *= s.occlusion * through_fur_all_round(in.point);
    let start = dither(in.pixel.xy);
    for (var lamp = 0u; lamp < u32(frame.screen.w); lamp++) {
        let l = frame.lamps[lamp].direction;
        let h = unit(l.xyz + v);
        let nl = saturate(dot(n, l.xyz));
        let f = fresnel(f0, dot(h, v));
        let seen = unshadowed(lamp, in.point, s.normal, open, start) * through_fur(lamp, in.point);
        light += frame.lamps[lamp].color.rgb * seen * nl * (albedo * (1.0 - f) + f * lobe(s.roughness, l.w, dot(n, h), nl, nv));
    }
    return light;
}

// Unit axes that are fixed to the surface on which `point` lies.
fn pixel_axes(point: vec3f) -> mat3x3f {
    let x = normalize(dpdx(point));
    let z = normalize(cross(x, dpdy(point)));
    return mat3x3f(x, cross(z, x), z);
}

// The radius of the cornea's curve, as a multiple of the iris's.
const CORNEA = 1.35;

// A cornea bulges over the iris, whatever the mesh does there. The view is bent at its surface and
// followed to the iris, which is a picture of the eyeball's own colours from the front.
fn eye(in: Fragment, s: Surface) -> vec3f {
    let on_ball = (material.ball_from_rest * vec4f(in.rest, 1.0)).xyz;
    // However the rig turns the eye, the triangle shows how: it is known both at rest and posed.
    let axes = pixel_axes(in.point) * transpose(pixel_axes(on_ball));
    let place = on_ball.xy / material.own[0].x;
    let over_iris = (1.0 - smoothstep(0.92, 1.12, length(place))) * step(0.0, on_ball.z);
    let dome = sqrt(max(CORNEA * CORNEA - dot(place, place), 0.01));
    let cornea = normalize(vec3f(place, dome));
    let v = normalize(frame.eye.xyz - in.point);
    let ray = refract(-(v * axes), cornea, 1.0 / material.own[0].y);
    let chamber = max(dome - sqrt(CORNEA * CORNEA - 1.0), 0.0);
    let on_iris = place + ray.xy * chamber / max(-ray.z, 0.3);
    let iris = textureSample(own_map, own_sampler, 0.5 + on_iris * vec2f(1.0, -1.0) / IRIS_SPAN).rgb;
    let albedo = mix(s.color.rgb, iris, over_iris);
    let wet = normalize(mix(s.normal - 0.3 * s.slope, axes * cornea, over_iris));
    // The cornea gathers light on the side of the iris away from the lamp, as if it were a bowl.
    let matt = normalize(mix(s.normal, axes * normalize(vec3f(-0.45 * on_iris, 1.0)), over_iris));
    let mirror = reflect(-v, wet);
    let shine = fresnel(vec3f(0.03), max(dot(wet, v), 0.25));
    let open = saturate(in.normal.w);
    var light = albedo * matt_light(normalize(matt + in.lean)) * bounced(open, albedo)
        + shine * glossy_light(mirror, mix(0.2, 0.0, over_iris)) * open;
    let blur = 0.5 * (length(dpdx(mirror)) + length(dpdy(mirror))) + mix(0.12, 0.01, over_iris);
    let start = dither(in.pixel.xy);
    for (var lamp = 0u; lamp < u32(frame.screen.w); lamp++) {
        let l = frame.lamps[lamp].direction;
        let radius = max(0.6 * l.w, 0.7 * blur);
        let disc = saturate(0.5 + (radius - distance(mirror, l.xyz)) / blur) / (radius * radius);
        let seen = unshadowed(lamp, in.point, s.normal, open, start);
        let wrapped = saturate((dot(matt, l.xyz) + 0.15) / 1.15);
        light += frame.lamps[lamp].color.rgb * seen * (albedo * wrapped + shine * disc * step(0.0, dot(wet, l.xyz)));
    }
    return light;
}

// MToon 1.0, in which the environment counts as even. The first lamp draws the edge of the shade.
fn toon(in: Fragment, s: Surface) -> vec3f {
    let n = normalize(s.normal - s.slope);
    let v = normalize(frame.eye.xyz - in.point);
    var shade = material.own[0].rgb;
    if FINISH_MAP { shade *= textureSample(finish_map, finish_sampler, uv_of(1u, in.uv)).rgb; }
    let facing = dot(n, frame.lamps[0].direction.xyz) + material.own[0].w;
    let lit = saturate(0.5 + facing / max(2.0 - 2.0 * material.own[4].x, fwidth(facing) + 1e-5));
    var rim = material.own[1].rgb * pow(clamp(1.0 - dot(n, v) + material.own[2].w, 1e-6, 1.0), max(material.own[1].w, 1e-4));
    if HEIGHT_MAP {
        let right = unit(vec3f(v.z, 0.0, -v.x));
        let uv = 0.5 + 0.495 * vec2f(dot(right, n), -dot(cross(v, right), n));
        rim += material.own[2].rgb * textureSample(height_map, height_sampler, uv).rgb;
    }
    let direct = frame.lamps[0].color.rgb;
    let even = frame.matt[0].rgb * frame.environment.x;
    // Toon colours are painted to be seen as they are, so light beyond white adds nothing.
    let scale = 1.0 / max(1.0, max(max(direct.r + even.r, direct.g + even.g), direct.b + even.b));
    return (mix(shade, s.color.rgb, lit) * direct + s.color.rgb * even + rim * (direct + even)) * scale;
}

fn shaded(in: Fragment, s: Surface) -> vec4f {
    var light = s.color.rgb;
    if PAINTED {
        light *= 0.35 + 0.65 * abs(dot(s.normal, normalize(frame.eye.xyz - in.point)));
    } else if CLAY {
        light = standard(in, s);
    } else if TOON {
        light = toon(in, s) + glow(in.uv);
    } else if EYE {
        light = eye(in, s) + glow(in.uv);
    } else if !UNLIT {
        light = standard(in, s) + glow(in.uv);
    }
    return vec4f(min(light, vec3f(30000.0)), 1.0);
}

@fragment
fn opaque(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shaded(in, surface_at(in, front));
}

@fragment
fn blended(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let s = surface_at(in, front);
    return shaded(in, s) * saturate(s.color.a);
}

// For adapters whose shaders can't choose samples.
@fragment
fn cut_out(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let s = surface_at(in, front);
    let color = shaded(in, s);
    if s.color.a < material.finish.w { discard; }
    return color;
}

struct Masked { @location(0) color: vec4f, @builtin(sample_mask) samples: u32 }

@fragment
fn masked(in: Fragment, @builtin(front_facing) front: bool) -> Masked {
    let s = surface_at(in, front);
    let covered = saturate(0.5 + (s.color.a - material.finish.w + 1e-5) / max(fwidth(s.color.a), 1e-5));
    return Masked(shaded(in, s), (1u << u32(4.0 * covered + 0.5)) - 1u);
}

@fragment
fn outline(in: Fragment) -> @location(0) vec4f {
    if CUT && in.color.a * tint(in.uv).a < material.finish.w { discard; }
    return vec4f(material.own[3].rgb, 1.0);
}
