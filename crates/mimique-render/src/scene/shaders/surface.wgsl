// A material's vertices and maps. Toon materials put their own maps in three of the slots.

struct Extras { lean: vec4f, raw: vec4f, squeeze: vec4f, shear: vec4f }

@group(0) @binding(1) var<storage> positions: array<vec4f>;
@group(0) @binding(2) var<storage> normals: array<vec4f>;
@group(0) @binding(3) var<storage> extras: array<Extras>;
@group(0) @binding(4) var<storage> paint: array<vec4f>;

struct Material {
    // For eyes: to a unit ball that looks along Z.
    ball_from_rest: mat4x4f,
    color: vec4f,
    // With the label.
    emissive: vec4f,
    // Roughness, metal, the normal map's scale and the cut-off of opacity.
    finish: vec4f,
    // The displacement's range, and the width in UV of the detail that the normal map has already.
    relief: vec4f,
    // Skin: scattering, translucency, specular, wrinkles; pores and their tile's side. Eye: iris, refraction.
    // Toon: shade and shift; rim and its power; matcap and rim lift; outline and its width; toony.
    own: array<vec4f, 5>,
    // Two rows for each map.
    transforms: array<vec4f, 16>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var color_map: texture_2d<f32>;
@group(1) @binding(2) var color_sampler: sampler;
@group(1) @binding(3) var finish_map: texture_2d<f32>;
@group(1) @binding(4) var finish_sampler: sampler;
@group(1) @binding(5) var normal_map: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_map: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;
@group(1) @binding(11) var height_map: texture_2d<f32>;
@group(1) @binding(12) var height_sampler: sampler;
@group(1) @binding(13) var own_map: texture_2d<f32>;
@group(1) @binding(14) var own_sampler: sampler;
@group(1) @binding(15) var pore_map: texture_2d<f32>;
@group(1) @binding(16) var pore_sampler: sampler;

struct Corner {
    @location(0) vertex: u32,
    @location(1) uv: vec2f,
    @location(2) rest: vec3f,
    @location(3) color: vec4f,
}

struct Fragment {
    @builtin(position) pixel: vec4f,
    @location(0) point: vec3f,
    @location(1) uv: vec2f,
    @location(2) rest: vec3f,
    @location(3) color: vec4f,
    // With the share of the environment that is in sight.
    @location(4) normal: vec4f,
    @location(5) lean: vec3f,
    @location(6) squeeze: vec3f,
    @location(7) shear: vec3f,
}

// A map's own UVs, with V running down as rows do.
fn uv_of(map: u32, uv: vec2f) -> vec2f {
    let p = vec3f(uv, 1.0);
    return vec2f(dot(material.transforms[2u * map].xyz, p), dot(material.transforms[2u * map + 1u].xyz, p));
}

// Trilinear filtering is a little soft.
const SHARPEN = -0.5;

fn placed(corner: Corner, point: vec3f, clip_from_world: mat4x4f) -> Fragment {
    var color = corner.color * material.color;
    if PAINTED { color = vec4f(paint[corner.vertex].rgb, color.a); }
    let more = extras[corner.vertex];
    return Fragment(clip_from_world * vec4f(point, 1.0), point, corner.uv, corner.rest, color,
        normals[corner.vertex], more.lean.xyz, more.squeeze.xyz, more.shear.xyz);
}

@vertex
fn from_camera(corner: Corner) -> Fragment {
    return placed(corner, positions[corner.vertex].xyz, frame.clip_from_world);
}

@vertex
fn swollen(corner: Corner) -> Fragment {
    var width = material.own[3].w;
    if OCCLUSION_MAP { width *= textureSampleLevel(occlusion_map, occlusion_sampler, uv_of(3u, corner.uv), 0.0).g; }
    return placed(corner, (positions[corner.vertex] + width * normals[corner.vertex]).xyz, frame.clip_from_world);
}

// The little that passes without shading need.
struct Plain {
    @builtin(position) pixel: vec4f,
    // The UV, the opacity and the depth.
    @location(0) data: vec4f,
}

fn plain(corner: Corner, clip_from_world: mat4x4f) -> Plain {
    let point = positions[corner.vertex];
    return Plain(clip_from_world * point, vec4f(corner.uv, corner.color.a * material.color.a, view_depth(point.xyz)));
}

@vertex
fn plain_from_camera(corner: Corner) -> Plain { return plain(corner, frame.clip_from_world); }

@vertex
fn plain_from_lamp(corner: Corner, @builtin(instance_index) lamp: u32) -> Plain {
    return plain(corner, frame.lamps[lamp].clip_from_world);
}

@vertex
fn wire(@location(0) vertex: u32) -> @builtin(position) vec4f {
    let point = positions[vertex].xyz;
    let lift = 1.5 * pixel_size(view_depth(point));
    return frame.clip_from_world * vec4f(point + lift * (normalize(frame.eye.xyz - point) + 0.3 * normals[vertex].xyz), 1.0);
}

@fragment
fn ink() -> @location(0) vec4f { return vec4f(0.012, 0.014, 0.02, 1.0) * 0.7; }

fn tint(uv: vec2f) -> vec4f {
    if COLOR_MAP { return textureSampleBias(color_map, color_sampler, uv_of(0u, uv), SHARPEN); }
    return vec4f(1.0);
}

fn glow(uv: vec2f) -> vec3f {
    if EMISSIVE_MAP { return material.emissive.rgb * textureSample(emissive_map, emissive_sampler, uv_of(4u, uv)).rgb; }
    return material.emissive.rgb;
}

fn is_cut(in: Plain) -> bool { return CUT && in.data.z * tint(in.data.xy).a < material.finish.w; }

@fragment
fn cast_shadow(in: Plain) { if is_cut(in) { discard; } }

@fragment
fn label(in: Plain) -> @location(0) vec2u {
    if is_cut(in) { discard; }
    return vec2u(u32(material.emissive.w), bitcast<u32>(in.data.w));
}

// Turns a value's changes between pixels into its gradient over the surface (Mikkelsen, 2010).
fn gradient_basis(point: vec3f, normal: vec3f) -> mat2x3f {
    let across = cross(dpdy(point), normal);
    let area = dot(dpdx(point), across);
    return mat2x3f(across, cross(normal, dpdx(point))) * select(0.0, 1.0 / area, abs(area) > 1e-18);
}

// The gradients of a map's U and V.
fn uv_gradients(basis: mat2x3f, uv: vec2f) -> mat2x3f {
    let x = dpdx(uv);
    let y = dpdy(uv);
    return mat2x3f(basis * vec2f(x.x, y.x), basis * vec2f(x.y, y.y));
}

// The gradient of height that a texel of a normal map stands for.
fn slope_of(texel: vec3f, basis: mat2x3f, uv: vec2f) -> vec3f {
    let n = texel * (255.0 / 127.0) - 128.0 / 127.0;
    let along = uv_gradients(basis, uv);
    return (unit(along[1]) * n.y - unit(along[0]) * n.x) / max(n.z, 0.1);
}

fn height_slope(uv: vec2f, width: f32) -> vec2f {
    let level = log2(width * f32(textureDimensions(height_map).x));
    let a = textureSampleLevel(height_map, height_sampler, uv + width * vec2f(-0.4, -0.4), level).r;
    let b = textureSampleLevel(height_map, height_sampler, uv + width * vec2f(0.6, -0.4), level).r;
    let c = textureSampleLevel(height_map, height_sampler, uv + width * vec2f(-0.4, 0.6), level).r;
    return vec2f(b - a, c - a) / width;
}

struct Surface {
    color: vec4f,
    roughness: f32,
    metal: f32,
    // The painted share of ambient light.
    occlusion: f32,
    // The mesh's own normal, on the side that is seen.
    normal: vec3f,
    // The gradient of the height of fine detail.
    slope: vec3f,
    basis: mat2x3f,
}

fn surface_at(in: Fragment, front: bool) -> Surface {
    var s = Surface(in.color * tint(in.uv), material.finish.x, material.finish.y, 1.0, vec3f(), vec3f(), mat2x3f());
    s.normal = unit(in.normal.xyz) * select(-1.0, 1.0, front);
    s.basis = gradient_basis(in.point, s.normal);
    if FINISH_MAP && !TOON {
        let finish = textureSample(finish_map, finish_sampler, uv_of(1u, in.uv));
        s.roughness *= finish.g;
        s.metal *= finish.b;
    }
    if OCCLUSION_MAP && !TOON { s.occlusion = textureSample(occlusion_map, occlusion_sampler, uv_of(3u, in.uv)).r; }
    if NORMAL_MAP {
        let uv = uv_of(2u, in.uv);
        s.slope = material.finish.z * slope_of(textureSampleBias(normal_map, normal_sampler, uv, SHARPEN).rgb, s.basis, uv);
    }
    if HEIGHT_MAP && !TOON {
        let uv = uv_of(5u, in.uv);
        let width = max(0.7 * max(length(dpdx(uv)), length(dpdy(uv))), 1.0 / f32(textureDimensions(height_map).x));
        var slope = height_slope(uv, width);
        if NORMAL_MAP { slope -= height_slope(uv, max(width, material.relief.y)); }
        s.slope += uv_gradients(s.basis, uv) * slope * material.relief.x;
    }
    if CLAY {
        s = Surface(vec4f(0.46, 0.41, 0.37, s.color.a), 0.6, 0.0, 1.0, s.normal, vec3f(), s.basis);
        if PAINTED { s.color = vec4f(in.color.rgb, s.color.a); }
    }
    return s;
}
