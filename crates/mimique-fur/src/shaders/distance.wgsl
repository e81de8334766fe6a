// Between the depth buffer's values and metres along the camera's axis.

fn eye_distance(depth: f32) -> f32 {
    return frame.lens.z * frame.lens.w / (frame.lens.w - depth * (frame.lens.w - frame.lens.z));
}

fn buffer_depth(metres: f32) -> f32 {
    return frame.lens.w * (metres - frame.lens.z) / (metres * (frame.lens.w - frame.lens.z));
}
