#version 450
// heddle run examples/scale.comp --in x=x.npy --out y=y.npy --set factor=2.5
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Constants { float factor; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = factor * x[i];
}
