// The axes with which the posed skin carries a hair. `RootFrame::axes` agrees.

struct Pose {
    origin: vec3f,
    lie: vec3f,
    normal: vec3f,
}

fn pose_of(root: Root) -> Pose {
    let a = positions[root.vertices.x].xyz;
    let edges = mat2x3f(positions[root.vertices.y].xyz - a, positions[root.vertices.z].xyz - a);
    let normal = normals[root.vertices.x].xyz * (1.0 - root.weights.x - root.weights.y)
        + mat2x3f(normals[root.vertices.y].xyz, normals[root.vertices.z].xyz) * root.weights;
    return Pose(a + edges * root.weights, way_of(edges * root.lie), normal);
}

fn axes_of(pose: Pose) -> mat3x3f {
    let normal = way_of(pose.normal + vec3f(0.0, 0.0, 1e-9));
    let across = way_of(cross(normal, pose.lie + vec3f(1e-7, 2e-7, 0.0)));
    return mat3x3f(cross(across, normal), across, normal);
}
