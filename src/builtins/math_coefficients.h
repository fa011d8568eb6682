// Made by scripts/fit_math.py. Coefficients start at the lowest power. Errors are before any rounding.
#pragma once
#include <array>

// NOLINTBEGIN(modernize-use-std-numbers)
namespace heddle::math::fit {

// 2^t = 1 + t P(t)
// Absolute error 1.2e-07
inline constexpr std::array exp2_relaxed{0.693152471, 0.240152809, 0.0558359224, 0.00897338428, 0.00188529497};

// e^t = 1 + t + t^2 P(t)
// Relative error 3.3e-09
inline constexpr std::array exp_f32{0.499999931, 0.166665149, 0.041668456, 0.00836941034, 0.00138131607};
// Relative error 4.1e-18
inline constexpr std::array exp_f64{0.50000000000000122,    0.16666666666666385,    0.041666666666519282,
                                    0.0083333333335075081,  0.0013888888946881476,  0.00019841269486405263,
                                    2.4801489395650973e-05, 2.7557597051034886e-06, 2.7631670838109119e-07,
                                    2.4999009274518584e-08};

// log(1 + t) = t P(t)
// Relative error 1.7e-07
inline constexpr std::array log_relaxed{0.999999945, -0.500003651, 0.333350591, -0.2496991,
                                        0.199001613, -0.172508133, 0.162226059, -0.101069787};

// log2(1 + t) = t P(t)
// Relative error 1.7e-07
inline constexpr std::array log2_relaxed{1.44269496, -0.721352788, 0.480923244, -0.360239653,
                                         0.28709864, -0.248876628, 0.234042731, -0.14581288};

// 2 atanh x = 2 x + 2/3 x^3 + x^5 P(x^2)
// Relative error 1.7e-09
inline constexpr std::array atanh_f32{0.399884227, 0.296220155};
// Relative error 1.1e-20
inline constexpr std::array atanh_f64{0.40000000000002256, 0.28571428570100571, 0.22222222519776241,
                                      0.18181784377340457, 0.15386756974297669, 0.13256823557709166,
                                      0.13196296685815109};

// sin x = x + x^3 P(x^2)
// Relative error 6.4e-09
inline constexpr std::array sin_relaxed{-0.166666592, 0.00833305655, -0.000198088475, 2.60402392e-06};

// sin x = x + x^3 P(x^2)
// Relative error 1.0e-08
inline constexpr std::array sin_f32{-0.16666641, 0.00833139736, -0.000194228527};
// Relative error 2.1e-17
inline constexpr std::array sin_f64{-0.16666666666666505,   0.008333333333293955,    -0.00019841269809401453,
                                    2.7557307340153576e-06, -2.5049863728801351e-08, 1.5850038854177591e-10};

// cos x = 1 + x^2 P(x^2)
// Absolute error 5.6e-08
inline constexpr std::array cos_relaxed{-0.499999291, 0.0416638955, -0.00138551643, 2.31760815e-05};

// cos x = 1 + x^2 P(x^2)
// Relative error 2.3e-10
inline constexpr std::array cos_f32{-0.499999991, 0.0416665668, -0.00138852146, 2.42630448e-05};
// Relative error 3.0e-19
inline constexpr std::array cos_f64{-0.49999999999999994,   0.041666666666665755,    -0.001388888888879294,
                                    2.4801587253285576e-05, -2.7557306161983416e-07, 2.0874808635001784e-09,
                                    -1.1319585764946775e-11};

// asin x = x + x^3 P(x^2)
// Relative error 1.7e-06
inline constexpr std::array asin_relaxed{0.166801259, 0.0718998061, 0.0641072741};
// Relative error 4.8e-09
inline constexpr std::array asin_f32{0.166667525, 0.0749529762, 0.0454703775, 0.0241795136, 0.0421663022};
// Relative error 1.5e-17
inline constexpr std::array asin_f64{0.16666666666665408,  0.075000000003369954,  0.044642856828342625,
                                     0.030381959136387759, 0.022371758064253823,  0.017359704555766946,
                                     0.013885237510344936, 0.012169198248833994,  0.0065280329627915318,
                                     0.019528108314112849, -0.016224008575020626, 0.031912103868408641};

// acos t = sqrt(1 - t) P(t)
// Relative error 5.7e-06
inline constexpr std::array acos_relaxed{1.57078744, -0.214110808, 0.0845965368, -0.0356433869, 0.0085917847};

// atan x = x + x^3 P(x^2)
// Relative error 5.0e-06
inline constexpr std::array atan_relaxed{-0.333088997, 0.196183056, -0.122514884, 0.0587700925, -0.0139550331};
// Relative error 1.7e-08
inline constexpr std::array atan_f32{-0.333331527,  0.199937731,  -0.142110576,  0.106660137,
                                     -0.0755223376, 0.0432120913, -0.0163680698, 0.00292072769};
// Relative error 2.8e-17
inline constexpr std::array atan_f64{
    -0.3333333333333186,    0.19999999999755055,    -0.14285714271336658,   0.11111110678795955,
    -0.090909012361156047,  0.076922129379022861,   -0.066658604159586951,  0.058773080477948117,
    -0.052392340832190742,  0.046739528162832784,   -0.040926455004389135,  0.034067937750075133,
    -0.025826966301347485,  0.016978208122367836,   -0.0091846898457133407, 0.0038560464567013912,
    -0.0011640984824753944, 0.00022302848755293756, -2.0259191018616293e-05};

// tanh x = (x + x^3 P(x^2)) / (1 + x^2 Q(x^2)), as P and then Q. The error is in multiples of 2 + x.
// Relative error 1.9e-07
inline constexpr std::array tanh_relaxed{0.123641543, 0.00232967597, 4.15877764e-06,
                                         0.45697206,  0.0213252604,  0.000147857275};

}  // namespace heddle::math::fit
// NOLINTEND(modernize-use-std-numbers)
