// A ring braided from three metal threads, around a pearl, on a woven floor.
// heddle render examples/demo.frag --size 1280x720 --time 0
// The soft shadows, the occlusion and the filtered checks use methods published by Inigo Quilez.

const float TAU = 6.2831853;
const float FAR = 24.0;
const vec3 CENTRE = vec3(0.0, 1.28, 0.0);
const vec3 SUN = normalize(vec3(-0.7, 0.68, -0.22));
const float PEARL = 3.0, FLOOR = 4.0, SKY = 5.0;  // materials; the threads are 0, 1 and 2

mat2 turn(float angle) {
    float c = cos(angle), s = sin(angle);
    return mat2(c, s, -s, c);
}

vec2 nearer(vec2 a, vec2 b) { return a.x < b.x ? a : b; }

// Distance and material. In the ring's cross-section, each thread follows the same figure of eight.
vec2 sculpture(vec3 p) {
    p -= CENTRE;
    p.xz *= turn(0.25 + 0.3 * iTime);
    vec2 best = vec2(length(p) - 0.46, PEARL);
    vec2 section = vec2(length(p.xy) - 1.0, p.z);
    float bound = length(section) - 0.28;
    if (bound > 0.25) return nearer(best, vec2(bound + 0.05, 0.0));

    float along = 4.0 * atan(p.y, p.x) + iTime;
    vec2 phase = vec2(cos(along), sin(along));
    for (int thread = 0; thread < 3; thread++) {
        vec2 core = vec2(0.19 * phase.y, 0.2 * phase.x * phase.y);
        best = nearer(best, vec2(0.66 * (length(section - core) - 0.088), thread));
        phase *= turn(TAU / 3.0);
    }
    return best;
}

// Distance along the ray, and material.
vec2 trace(vec3 origin, vec3 ray) {
    vec2 hit = ray.y < 0.0 ? vec2(-origin.y / ray.y, FLOOR) : vec2(1e4, SKY);
    float middle = dot(CENTRE - origin, ray);
    float chord = middle * middle - dot(CENTRE - origin, CENTRE - origin) + 1.32 * 1.32;
    if (chord < 0.0) return hit;
    float end = min(hit.x, middle + sqrt(chord));
    float t = max(middle - sqrt(chord), 0.0);
    for (int i = 0; i < 96 && t < end; i++) {
        vec2 near = sculpture(origin + t * ray);
        if (near.x < 0.001) return vec2(t, near.y);
        t += near.x;
    }
    return hit;
}

vec3 normal_at(vec3 p) {
    vec3 slope = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec3 corner = 2.0 * vec3(i & 1, i >> 1, (i ^ i >> 1) & 1) - 1.0;
        slope += corner * sculpture(p + 0.001 * corner).x;
    }
    return normalize(slope);
}

float sunlight(vec3 p) {
    float light = 1.0, t = 0.03;
    for (int i = 0; i < 36 && t < 5.0 && light > 0.01; i++) {
        float gap = sculpture(p + t * SUN).x;
        light = min(light, 14.0 * gap / t);
        t += max(gap, 0.04);
    }
    return smoothstep(0.0, 1.0, light);
}

float openness(vec3 p, vec3 normal, float reach) {
    float open = 1.0;
    for (int i = 1; i <= 3; i++) {
        float height = reach * float(i);
        open *= mix(1.0, clamp(1.5 * sculpture(p + height * normal).x / height, 0.0, 1.0), 0.55);
    }
    return open;
}

vec3 sky(vec3 ray) {
    float glow = max(dot(ray, SUN), 0.0);
    vec3 horizon = mix(vec3(0.16, 0.15, 0.3), vec3(1.25, 0.52, 0.24), smoothstep(0.7, -0.8, ray.x));
    vec3 color = mix(horizon, vec3(0.025, 0.055, 0.15), 1.0 - exp(-7.0 * max(ray.y, 0.0)));
    float lamp = smoothstep(0.72, 0.9, dot(ray, vec3(0.62, 0.45, 0.64)));
    return color + vec3(1.0, 0.78, 0.52) * (1.6 * pow(glow, 6.0) + 14.0 * pow(glow, 90.0)) + lamp * vec3(2.4, 2.6, 3.0);
}

// Plain weave. `blur` is the width of a pixel on the floor: where threads are finer than that, they fade to grey.
vec3 cloth(vec2 p, float blur) {
    p = 3.2 * p * turn(0.6);
    float width = 3.2 * blur + 0.01;
    vec2 square = (abs(fract(0.5 * (p - 0.5 * width)) - 0.5) - abs(fract(0.5 * (p + 0.5 * width)) - 0.5)) * 2.0 / width;
    float warp_is_up = 0.5 + 0.5 * square.x * square.y;
    vec2 arch = abs(sin(0.5 * TAU * p));
    vec2 fibre = 1.0 + 0.16 * cos(6.0 * TAU * p) * smoothstep(0.14, 0.03, width);
    vec2 relief = mix(vec2(0.68), sqrt(arch) * (0.55 + 0.45 * arch.yx) * fibre, smoothstep(0.9, 0.1, width));
    return mix(vec3(0.05, 0.1, 0.2) * relief.y, vec3(0.3, 0.31, 0.34) * relief.x, warp_is_up);
}

const vec3 TINTS[4] = vec3[](vec3(1.0, 0.68, 0.22), vec3(0.85, 0.16, 0.1), vec3(0.08, 0.6, 0.62), vec3(0.92, 0.86, 0.84));

vec3 radiance(vec3 origin, vec3 ray, float blur) {
    vec3 color = vec3(0.0), carried = vec3(1.0);
    for (int bounce = 0; bounce < 3; bounce++) {
        vec2 hit = trace(origin, ray);
        if (hit.y == SKY) return color + carried * sky(ray);
        vec3 p = origin + hit.x * ray;
        bool is_floor = hit.y == FLOOR;
        vec3 normal = is_floor ? vec3(0.0, 1.0, 0.0) : normal_at(p);
        vec3 tint = is_floor ? cloth(p.xz, bounce == 0 ? blur : 0.06 * hit.x) : TINTS[int(hit.y)];
        float open = openness(p, normal, is_floor ? 0.4 : 0.05);
        vec3 light = vec3(3.4, 2.5, 1.7) * max(dot(normal, SUN), 0.0) * sunlight(p + 0.005 * normal);
        light += vec3(0.24, 0.32, 0.55) * (0.6 + 0.4 * normal.y) * open;

        float haze = 1.0 - exp(-pow(hit.x / FAR, 3.0) * 3.0);
        color += carried * mix(tint * light * (is_floor ? 0.8 : 0.35), sky(ray), haze);
        float grazing = pow(1.0 + min(dot(ray, normal), 0.0), 5.0);
        carried *= (1.0 - haze) * (is_floor ? vec3(0.04 + 0.3 * grazing) : mix(0.8 * tint, vec3(1.0), grazing) * open);
        origin = p + 0.006 * normal;
        ray = reflect(ray, normal);
    }
    return color;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 eye = vec3(1.1, 1.75, 4.9);
    vec3 ahead = normalize(CENTRE - vec3(0.0, 0.16, 0.0) - eye);
    vec3 right = normalize(cross(ahead, vec3(0.0, 1.0, 0.0)));
    mat3 camera = mat3(right, cross(right, ahead), ahead);

    vec3 color = vec3(0.0);
    for (int i = 0; i < 2; i++) {
        vec2 screen = (fragCoord + 0.5 * float(i) - 0.25 - 0.5 * iResolution.xy) / iResolution.y;
        vec3 ray = camera * normalize(vec3(screen, 1.5));
        vec2 ground = ray.xz * eye.y / max(-ray.y, 0.001);
        vec3 light = radiance(eye, ray, length(fwidth(ground)));
        color += 0.5 * (1.0 - exp(-1.5 * light)) * (1.0 - 0.4 * dot(screen, screen));
    }
    color = pow(color, vec3(1.0 / 2.2));
    fragColor = vec4(mix(color, smoothstep(0.0, 1.0, color), 0.7), 1.0);
}
