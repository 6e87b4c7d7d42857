// Written by tests/simd/fit_coefficients.py. Polynomials list their lowest power first.
#pragma once

#include <cstdint>

#include "kiln/util/abi.hpp"

// clang-format off
namespace kiln::KILN_DETAIL::lanewise {

template <class T>
struct fitted;

template <>
struct fitted<float> {
    /// The first piece times an exponent is exact.
    static constexpr float ln2[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
    /// log(2), and what rounding it left.
    static constexpr float ln2_fused[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
    /// log2(e), and what rounding it left.
    static constexpr float log2_e[] = {0x1.715476p+0F, 0x1.4ae0cp-26F};
    /// log10(e), likewise.
    static constexpr float log10_e[] = {0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
    /// The first piece times an exponent is exact.
    static constexpr float log10_2[] = {0x1.3442p-2F, -0x1.95ec1p-19F};
    /// Each piece but the last, times a count of quarter turns, is exact.
    static constexpr float half_pi[] = {0x1.922p+0F, -0x1.2afp-18F, 0x1.0b4p-34F, 0x1.84698ap-48F};
    /// The same at full precision.
    static constexpr float half_pi_fused[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
    /// Three times the first piece is exact.
    static constexpr float quarter_pi[] = {0x1.921fb8p-1F, -0x1.5dde98p-24F};
    /// exp(r) = 1 + r + r^2 P(r), for |r| up to log(2) / 2.
    static constexpr float exp[] = {0x1.fffffcp-2F, 0x1.55549p-3F, 0x1.5558a2p-5F, 0x1.123acep-7F,
        0x1.6a5e4ap-10F};
    /// sin(x) = x + x^3 P(x^2), up to 0.8.
    static constexpr float sin[] = {-0x1.555544p-3F, 0x1.1106bp-7F, -0x1.991072p-13F};
    /// cos(x) = 1 - x^2 / 2 + x^4 P(x^2), up to 0.8.
    static constexpr float cos[] = {0x1.555548p-5F, -0x1.6c0b06p-10F, 0x1.99999ap-16F};
    /// asin(x) = x + x^3 P(x^2), up to 0.5.
    static constexpr float asin[] = {0x1.5555c8p-3F, 0x1.330204p-4F, 0x1.747b9ap-5F, 0x1.8c40dap-6F,
        0x1.5958fep-5F};
    /// atan(x) = x + x^3 P(x^2), up to 0.5.
    static constexpr float atan[] = {-0x1.555512p-2F, 0x1.997b1ep-3F, -0x1.224ba8p-3F, 0x1.a014b2p-4F,
        -0x1.a43eb2p-5F};
    /// sinh(x) = x + x^3 P(x^2), up to 1.
    static constexpr float sinh[] = {0x1.555556p-3F, 0x1.1110ecp-7F, 0x1.a01ad8p-13F, 0x1.76aa5cp-19F};
    /// tanh(x) = x + x^3 P(x^2), up to 0.7.
    static constexpr float tanh[] = {-0x1.55555p-2F, 0x1.110f52p-3F, -0x1.b9bb3ap-5F, 0x1.617fc4p-6F,
        -0x1.02963cp-7F, 0x1.f24e4p-10F};
    /// erf(x) = x + x P(x^2), up to 1.
    static constexpr float erf[] = {0x1.06eba8p-3F, -0x1.81273ep-2F, 0x1.ce2cf2p-4F, -0x1.b7f88cp-6F,
        0x1.540172p-8F, -0x1.a3d816p-11F, 0x1.4917c6p-14F};
    /// exp(-x^2) / erfc(x) = 1 + x P((x - 2) / (x + 2)).
    static constexpr float erfc[] = {0x1.752eep+0F, 0x1.6fbc9ap-2F, -0x1.241dbp-7F, -0x1.782e3ep-5F,
        0x1.7b27c8p-10F, 0x1.722f86p-7F, 0x1.d5f81cp-12F, -0x1.7b3bf4p-9F, -0x1.7b3a58p-12F, 0x1.95ba8ap-12F};
    /// log(1 + f) = f + f^2 P(f), for 1 + f within a factor of sqrt(2) of 1.
    static constexpr float log[] = {-0x1.fffff8p-2F, 0x1.55555p-2F, -0x1.000432p-2F, 0x1.99a41cp-3F,
        -0x1.5425bcp-3F, 0x1.226da8p-3F, -0x1.0f3fd4p-3F, 0x1.0863fcp-3F, -0x1.384e6ep-4F};
    /// The fraction bits of 2^(j/8), less j << 20.
    alignas(32) static constexpr std::uint32_t exp_table8[] = {
        0x0, 0xfffb95c2, 0xfff837f0, 0xfff5fed7, 0xfff504f3, 0xfff5672a, 0xfff744fd, 0xfffac0c7};
    /// exp(r) = 1 + r + r^2 P(r), for |r| up to log(2) / 16.
    static constexpr float exp_step8[] = {0x1.000882p-1F, 0x1.55589cp-3F};
    /// 2^(j/16).
    static constexpr float exp_table16[] = {0x1p+0F, 0x1.0b5586p+0F, 0x1.172b84p+0F, 0x1.2387a6p+0F,
        0x1.306fep+0F, 0x1.3dea64p+0F, 0x1.4bfdaep+0F, 0x1.5ab07ep+0F, 0x1.6a09e6p+0F, 0x1.7a1148p+0F,
        0x1.8ace54p+0F, 0x1.9c4918p+0F, 0x1.ae89fap+0F, 0x1.c199bep+0F, 0x1.d5818ep+0F, 0x1.ea4afap+0F};
    /// exp(r) = 1 + r + r^2 P(r), for |r| up to log(2) / 32.
    static constexpr float exp_step16[] = {0x1.000222p-1F, 0x1.555674p-3F};
    /// 1 / c and log(c), for a c in each 32nd of [1, 2).
    alignas(64) static constexpr float log_table[2][32] = {
        {0x1p+0F, 0x1.e91b2ep-1F, 0x1.da6a6ap-1F, 0x1.ce0068p-1F, 0x1.c14158p-1F, 0x1.b4dbaep-1F,
         0x1.a9dd3cp-1F, 0x1.9e52e2p-1F, 0x1.94c6b2p-1F, 0x1.8a6512p-1F, 0x1.817b4cp-1F, 0x1.785f36p-1F,
         0x1.705e7ap-1F, 0x1.67a88ep-1F, 0x1.60a0c4p-1F, 0x1.590918p-1F, 0x1.52227ep-1F, 0x1.4b2846p-1F,
         0x1.444726p-1F, 0x1.3e03bcp-1F, 0x1.3824e6p-1F, 0x1.3290d4p-1F, 0x1.2cafdcp-1F, 0x1.278dep-1F,
         0x1.21e65ap-1F, 0x1.1ce182p-1F, 0x1.184fap-1F, 0x1.1384e2p-1F, 0x1.0e77cp-1F, 0x1.0a29f2p-1F,
         0x1.069cc2p-1F, 0x1p-1F},
        {0x0p+0F, 0x1.76be4ep-5F, 0x1.384832p-4F, 0x1.a4e3cap-4F, 0x1.0bbdf6p-3F, 0x1.450cf8p-3F,
         0x1.794002p-3F, 0x1.b183acp-3F, 0x1.e142a8p-3F, 0x1.0b3c4ap-2F, 0x1.22a49ep-2F, 0x1.3b21fcp-2F,
         0x1.51241ep-2F, 0x1.69a55ep-2F, 0x1.7ddc6p-2F, 0x1.942646p-2F, 0x1.a8d65ap-2F, 0x1.be304ap-2F,
         0x1.d3af6p-2F, 0x1.e7a826p-2F, 0x1.fabc78p-2F, 0x1.0699d6p-1F, 0x1.1083b8p-1F, 0x1.195472p-1F,
         0x1.233858p-1F, 0x1.2c296ap-1F, 0x1.347106p-1F, 0x1.3d4518p-1F, 0x1.46be7p-1F, 0x1.4ef4f2p-1F,
         0x1.55d5a8p-1F, 0x1.62e43p-1F},
    };
    /// log(1 + r) = r + r^2 P(r), for r = x / c - 1.
    static constexpr float log_step[] = {-0x1.000028p-1F, 0x1.55649ep-2F, -0x1.f58d6ep-3F};
    /// a and tanh(a).
    alignas(64) static constexpr float tanh_anchors[2][8] = {
        {0x1.c6b7e4p-1F, 0x1.7f148cp+0F, 0x1.2d6694p+1F, 0x1.d0e106p+1F, 0x1.552ca4p+2F, 0x1.f12e72p+2F,
         0x0p+0F, 0x1.b17192p-2F},
        {0x1.6bc20ap-1F, 0x1.cf1a38p-1F, 0x1.f6db18p-1F, 0x1.ff488p-1F, 0x1.fff9dcp-1F, 0x1.fffff4p-1F,
         0x0p+0F, 0x1.994968p-2F},
    };
    /// r coth(r) = P(r^2), for r = x - a.
    static constexpr float coth[] = {0x1p+0F, 0x1.5554a6p-2F, -0x1.6b4284p-6F, 0x1.f09c36p-10F};
    /// For each interval: a centre c, then the coefficients of tanh(x) in x - c.
    alignas(64) static constexpr float tanh_pieces[6][32] = {
        {0x1.743562p+0F, 0x1.baf514p+0F, 0x1.f4bd46p+0F, 0x1.1a8f2ap+1F, 0x1.39891ap+1F, 0x1.5e9dbap+1F,
         0x1.7f7cf8p+1F, 0x1.9cda64p+1F, 0x1.d3781ep+1F, 0x1.0981d2p+2F, 0x1.2392cep+2F, 0x1.44bad8p+2F,
         0x1.62e418p+2F, 0x1.8920c2p+2F, 0x1.a77f64p+2F, 0x1.c9170ep+2F, 0x1.f12f52p+2F, 0x1.16aca6p+3F,
         0x0p+0F, 0x1.f8b86ap-5F, 0x1.06bfb2p-3F, 0x1.84528p-3F, 0x1.01be7cp-2F, 0x1.443562p-2F,
         0x1.a2e1acp-2F, 0x1.1421f8p-1F, 0x1.517a8ap-1F, 0x1.89ab12p-1F, 0x1.d386acp-1F, 0x1.047e2ep+0F,
         0x1.297f64p+0F, 0x1.45a15ep+0F},
        {0x1.cafep-1F, 0x1.e0d09ep-1F, 0x1.ebebfp-1F, 0x1.f3c356p-1F, 0x1.f86c6ap-1F, 0x1.fbbddp-1F,
         0x1.fd72ap-1F, 0x1.fe62acp-1F, 0x1.ff4fc6p-1F, 0x1.ffbeaep-1F, 0x1.ffe312p-1F, 0x1.fff5bcp-1F,
         0x1.fffcp-1F, 0x1.fffecap-1F, 0x1.ffff88p-1F, 0x1.ffffd6p-1F, 0x1.fffff4p-1F, 0x1.fffffep-1F,
         0x0p+0F, 0x1.f8152cp-5F, 0x1.05511p-3F, 0x1.7fbc0cp-3F, 0x1.f8def8p-3F, 0x1.39cafap-2F,
         0x1.8cfb5ep-2F, 0x1.f84b3p-2F, 0x1.27d406p-1F, 0x1.4ae52ap-1F, 0x1.71fd24p-1F, 0x1.89a8ecp-1F,
         0x1.a4b8e4p-1F, 0x1.b56baap-1F},
        {0x1.921c7ep-3F, 0x1.e3c3dcp-4F, 0x1.3af424p-4F, 0x1.82e6c2p-5F, 0x1.e14e6cp-6F, 0x1.0f6978p-6F,
         0x1.45df3ep-7F, 0x1.9cac42p-8F, 0x1.6032cp-9F, 0x1.05333ap-10F, 0x1.cec686p-12F, 0x1.4870e8p-13F,
         0x1.fff362p-15F, 0x1.35f9b4p-16F, 0x1.dffec2p-18F, 0x1.5007dcp-19F, 0x1.7f5436p-21F, 0x1.d493d2p-24F,
         0x1p+0F, 0x1.fe0fb6p-1F, 0x1.f7aa0cp-1F, 0x1.ee065ep-1F, 0x1.e0e28ap-1F, 0x1.cfebcp-1F,
         0x1.b30cacp-1F, 0x1.83d3p-1F, 0x1.5512dep-1F, 0x1.2a2636p-1F, 0x1.e9445p-2F, 0x1.a2a7f2p-2F,
         0x1.4c90d6p-2F, 0x1.149744p-2F},
        {-0x1.6879fcp-3F, -0x1.c64b78p-4F, -0x1.2e9d5cp-4F, -0x1.79ac32p-5F, -0x1.da39a2p-6F, -0x1.0d206cp-6F,
         -0x1.4433a4p-7F, -0x1.9b5b5ap-8F, -0x1.5f41c2p-9F, -0x1.04bc1cp-10F, -0x1.cf0faap-12F,
         -0x1.489686p-13F, -0x1.0032eap-14F, -0x1.359e6p-16F, -0x1.e01472p-18F, -0x1.50baa6p-19F,
         -0x1.81a27ap-21F, 0x1.054e5ep-28F, 0x1.905ebp-21F, -0x1.f62a82p-5F, -0x1.010f44p-3F, -0x1.7242bcp-3F,
         -0x1.da3024p-3F, -0x1.1c53aep-2F, -0x1.515124p-2F, -0x1.7dfd6ap-2F, -0x1.8a23acp-2F, -0x1.815e12p-2F,
         -0x1.6190d6p-2F, -0x1.41e296p-2F, -0x1.11475ap-2F, -0x1.d899b4p-3F},
        {0x1.79e83p-4F, 0x1.099f82p-4F, 0x1.742e72p-5F, 0x1.e089c4p-6F, 0x1.3380b4p-6F, 0x1.61d31ap-7F,
         0x1.acef0ap-8F, 0x1.117f12p-8F, 0x1.d76e36p-10F, 0x1.5ed7eep-11F, 0x1.382686p-12F, 0x1.bc46fp-14F,
         0x1.58dep-15F, 0x1.a1842ep-17F, 0x1.43abb2p-18F, 0x1.c3803p-20F, 0x1.0cbc08p-21F, 0x1.2801cap-24F,
         -0x1.557b4ep-2F, -0x1.500d5p-2F, -0x1.3f407cp-2F, -0x1.269236p-2F, -0x1.0610c4p-2F, -0x1.bc242p-3F,
         -0x1.3e7f04p-3F, -0x1.1a5c16p-4F, 0x1.ed1742p-15F, 0x1.90ae3p-5F, 0x1.70b0fp-4F, 0x1.af3808p-4F,
         0x1.c64bccp-4F, 0x1.b67606p-4F},
        {-0x1.8c91p-6F, -0x1.890cccp-6F, -0x1.31d226p-6F, -0x1.a9cd76p-7F, -0x1.180ebcp-7F, -0x1.6236d6p-8F,
         -0x1.b9cd16p-9F, -0x1.111b8cp-9F, -0x1.06a3acp-10F, -0x1.85a7e2p-12F, -0x1.2330a4p-13F,
         -0x1.abb7dp-15F, -0x1.3cb8f4p-16F, -0x1.cab96ap-18F, -0x1.4b9e92p-19F, -0x1.c50056p-21F,
         -0x1.d81bb4p-23F, -0x1.71219cp-22F, 0x1.061942p-7F, 0x1.445aep-5F, 0x1.45e5a6p-4F, 0x1.cd6bep-4F,
         0x1.1d73ep-3F, 0x1.46b6d6p-3F, 0x1.5b3c86p-3F, 0x1.465e0ap-3F, 0x1.07ce18p-3F, 0x1.70f874p-4F,
         0x1.a8f47ap-5F, 0x1.5a6bfp-6F, -0x1.81d6b4p-10F, -0x1.f294a8p-7F},
    };
    /// For each interval: a centre c, then the coefficients of erf(x) in x - c.
    alignas(64) static constexpr float erf_pieces[6][32] = {
        {0x1.08e8f2p-1F, 0x1.492ce4p-1F, 0x1.88fc5cp-1F, 0x1.d54edcp-1F, 0x1.058df4p+0F, 0x1.2a4b3ap+0F,
         0x1.45d6cp+0F, 0x1.6a294p+0F, 0x1.87e2e2p+0F, 0x1.a68a5p+0F, 0x1.c4bd46p+0F, 0x1.e9061p+0F,
         0x1.04f2a8p+1F, 0x1.129198p+1F, 0x1.256246p+1F, 0x1.3331bep+1F, 0x1.4c136ap+1F, 0x1.6d891ap+1F,
         0x1.8dab12p+1F, 0x1.afad8p+1F, 0x1.ca10fcp+1F, 0x1.ea8f2ap+1F, 0x1.fe7954p+1F, 0x0p+0F, 0x0p+0F,
         0x1.15891ap-4F, 0x1.e2e1acp-4F, 0x1.7f514ap-3F, 0x1.06d31cp-2F, 0x1.3bad8p-2F, 0x1.8698ep-2F,
         0x1.c41844p-2F},
        {0x1.1241ep-1F, 0x1.4606aep-1F, 0x1.71d01ep-1F, 0x1.9c3962p-1F, 0x1.b3f994p-1F, 0x1.cd1dc8p-1F,
         0x1.db358cp-1F, 0x1.e8bdc2p-1F, 0x1.f06fe2p-1F, 0x1.f5f91cp-1F, 0x1.f9a904p-1F, 0x1.fc773ep-1F,
         0x1.fdfbdap-1F, 0x1.fec33ep-1F, 0x1.ff6422p-1F, 0x1.ffa5bcp-1F, 0x1.ffe014p-1F, 0x1.fff8f4p-1F,
         0x1.fffe8ap-1F, 0x1.ffffc2p-1F, 0x1.fffff2p-1F, 0x1.fffffep-1F, 0x1p+0F, 0x0p+0F, 0x0p+0F,
         0x1.38afcep-4F, 0x1.0f2e0ap-3F, 0x1.ab878cp-3F, 0x1.222e28p-2F, 0x1.593c14p-2F, 0x1.a4448p-2F,
         0x1.ded73p-2F},
        {0x1.ba0a66p-1F, 0x1.7e2134p-1F, 0x1.40877cp-1F, 0x1.f2bb2ep-2F, 0x1.96d3d6p-2F, 0x1.293d68p-2F,
         0x1.c94f5cp-3F, 0x1.38538ap-3F, 0x1.bbb714p-4F, 0x1.2f2756p-4F, 0x1.951198p-5F, 0x1.e0f692p-6F,
         0x1.21aa34p-6F, 0x1.732c6ep-7F, 0x1.82acfap-8F, 0x1.d2243ep-9F, 0x1.61086cp-10F, 0x1.53b536p-12F,
         0x1.301df4p-14F, 0x1.b310bep-17F, 0x1.9f0d8p-19F, 0x1.f98466p-22F, 0x1.282e4p-23F, 0x0p+0F,
         0x1.20dd76p+0F, 0x1.1f8abap+0F, 0x1.1ce0ccp+0F, 0x1.16ebcp+0F, 0x1.0e72e6p+0F, 0x1.06ad38p+0F,
         0x1.f3801cp-1F, 0x1.db69fp-1F},
        {-0x1.c96cc8p-2F, -0x1.eb5a8ap-2F, -0x1.ec0954p-2F, -0x1.c9272ap-2F, -0x1.9fa5b8p-2F, -0x1.5a5a4cp-2F,
         -0x1.2307a8p-2F, -0x1.b9d9b4p-3F, -0x1.539ef2p-3F, -0x1.f45e52p-4F, -0x1.66307p-4F, -0x1.cb604cp-5F,
         -0x1.2740f6p-5F, -0x1.8e1e84p-6F, -0x1.bb1ae4p-7F, -0x1.17b328p-7F, -0x1.c9ff9p-9F, -0x1.e49118p-11F,
         -0x1.d7b3bap-13F, -0x1.6ce1a6p-15F, -0x1.73dd74p-17F, -0x1.e65ccap-20F, -0x1.79c8fep-12F, 0x0p+0F,
         -0x1.f5e5bep-17F, -0x1.37b888p-4F, -0x1.0cada8p-3F, -0x1.a1a226p-3F, -0x1.15a89ep-2F,
         -0x1.43e93ap-2F, -0x1.7d0f8cp-2F, -0x1.a3ca3ep-2F},
        {-0x1.11cc8cp-3F, -0x1.621a5ep-5F, 0x1.2f6e64p-5F, 0x1.c36684p-4F, 0x1.267a12p-3F, 0x1.53797ap-3F,
         0x1.551a7p-3F, 0x1.386566p-3F, 0x1.10875p-3F, 0x1.c188eap-4F, 0x1.62e2bp-4F, 0x1.f952b6p-5F,
         0x1.6179d8p-5F, 0x1.fc215p-6F, 0x1.32ed24p-6F, 0x1.99c45ap-7F, 0x1.749c7p-8F, 0x1.ba21fp-10F,
         0x1.db7e04p-12F, 0x1.9182cep-14F, 0x1.b7716p-16F, 0x1.38c4dp-18F, -0x1.1d61cp-11F, 0x0p+0F,
         -0x1.803d92p-2F, -0x1.7bd582p-2F, -0x1.713f0ep-2F, -0x1.59abbap-2F, -0x1.38fe9ep-2F, -0x1.1baa3p-2F,
         -0x1.d82c1ap-3F, -0x1.829d8cp-3F},
        {0x1.7712a2p-3F, 0x1.5fbb6cp-3F, 0x1.2316d4p-3F, 0x1.9f96dp-4F, 0x1.e18402p-5F, 0x1.3064ecp-6F,
         -0x1.a70992p-7F, -0x1.1e2d5p-5F, -0x1.7d2bccp-5F, -0x1.9862ecp-5F, -0x1.806ceap-5F, -0x1.4ab9eap-5F,
         -0x1.095142p-5F, -0x1.91899ep-6F, -0x1.1dd5e6p-6F, -0x1.864368p-7F, -0x1.9417c8p-8F, -0x1.1f3cp-9F,
         -0x1.5c42dep-11F, -0x1.6a87a6p-13F, -0x1.4fb8fap-15F, -0x1.010624p-17F, 0x1.dbdf96p-1F, 0x0p+0F,
         -0x1.876582p-7F, 0x1.11d3acp-5F, 0x1.16dc4cp-4F, 0x1.8dbe44p-4F, 0x1.0711c8p-3F, 0x1.31f286p-3F,
         0x1.54a16p-3F, 0x1.6f4c18p-3F},
    };
    /// erf(x) / erfc(x) = x P(x) / Q(x), up to 4. This is P.
    static constexpr float erf_above[] = {0x1.20dd76p+0F, -0x1.17f77ap-1F, 0x1.eb440ep-3F, 0x1.14c36ep-8F,
        0x1.197ea8p-8F, 0x1.2872c8p-11F, 0x1.c686bap-10F};
    /// And this is Q.
    static constexpr float erf_below[] = {0x1p+0F, -0x1.9cebf4p+0F, 0x1.17bccep+0F, -0x1.9746e8p-2F,
        0x1.4fc98cp-4F, -0x1.291686p-7F, 0x1.b86cfap-12F};
    /// erfc(x) = P(x - 2)^4, from 1 to 4, to an absolute error.
    static constexpr float erfc_root[] = {0x1.0bcc82p-2F, -0x1.27cb56p-2F, 0x1.961344p-4F, 0x1.c444fcp-8F,
        -0x1.916858p-7F, 0x1.91c534p-10F, 0x1.95e134p-11F, -0x1.75dfd4p-13F, -0x1.7b21ap-16F};
};

template <>
struct fitted<double> {
    /// The first piece times an exponent is exact.
    static constexpr double ln2[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
    /// log(2), and what rounding it left.
    static constexpr double ln2_fused[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
    /// log2(e), and what rounding it left.
    static constexpr double log2_e[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
    /// log10(e), likewise.
    static constexpr double log10_e[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
    /// The first piece times an exponent is exact.
    static constexpr double log10_2[] = {0x1.34413509f78p-2, 0x1.fef311f12b358p-46};
    /// Each piece but the last, times a count of quarter turns, is exact.
    static constexpr double half_pi[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
        0x1.b839a252049c1p-104};
    /// The same at full precision.
    static constexpr double half_pi_fused[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
        -0x1.f1976b7ed8fbcp-110};
    /// Three times the first piece is exact.
    static constexpr double quarter_pi[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
    /// exp(r) = 1 + r + r^2 P(r), for |r| up to log(2) / 2.
    static constexpr double exp[] = {0x1p-1, 0x1.555555555555bp-3, 0x1.5555555555539p-5, 0x1.111111110eda4p-7,
        0x1.6c16c16c233eap-10, 0x1.a01a01b31d136p-13, 0x1.a01a016511a56p-16, 0x1.71ddf0e121129p-19,
        0x1.27e56610edfddp-22, 0x1.af6ad9133cddbp-26, 0x1.1ea19f4b8272ep-29};
    /// sin(x) = x + x^3 P(x^2), up to 0.8.
    static constexpr double sin[] = {-0x1.5555555555545p-3, 0x1.111111110f28p-7, -0x1.a01a019b51b77p-13,
        0x1.71de34d0b96bbp-19, -0x1.ae5de31098829p-26, 0x1.5d6ce1f462154p-33};
    /// cos(x) = 1 - x^2 / 2 + x^4 P(x^2), up to 0.8.
    static constexpr double cos[] = {0x1.5555555555548p-5, -0x1.6c16c16c149a6p-10, 0x1.a01a019bef3e6p-16,
        -0x1.27e4f77e71eaap-22, 0x1.1ee98dbe6f6f8p-29, -0x1.8f7e2d33806fdp-37};
    /// asin(x) = x + x^3 P(x^2), up to 0.5.
    static constexpr double asin[] = {0x1.5555555555391p-3, 0x1.333333336e631p-4, 0x1.6db6db428da0fp-5,
        0x1.f1c72c32d1a4fp-6, 0x1.6e89f4d13cec4p-6, 0x1.1c6bd9417aeccp-6, 0x1.c6fe6539a35dep-7,
        0x1.8ebed2a1dacb5p-7, 0x1.abf35b1f378e8p-8, 0x1.3fdbe8e4884bcp-6, -0x1.09abedf7437dep-6,
        0x1.055fcc5dbc716p-5};
    /// atan(x) = x + x^3 P(x^2), up to 0.5.
    static constexpr double atan[] = {-0x1.5555555555516p-2, 0x1.999999999114p-3, -0x1.249249215dd56p-3,
        0x1.c71c7090e636ap-4, -0x1.745cf4cb5ad3ap-4, 0x1.3b113dca72954p-4, -0x1.10f31fc133457p-4,
        0x1.dfe983bfeb27dp-5, -0x1.a398a6e92c769p-5, 0x1.56f697fd239c5p-5, -0x1.c182bf5f1433p-6,
        0x1.4b88805dcd4bp-7};
    /// sinh(x) = x + x^3 P(x^2), up to 1.
    static constexpr double sinh[] = {0x1.5555555555556p-3, 0x1.1111111111031p-7, 0x1.a01a01a0340a7p-13,
        0x1.71de3a3df201p-19, 0x1.ae646d6e81dd2p-26, 0x1.6117fb48148d9p-33, 0x1.b577645953fa4p-41};
    /// tanh(x) = x + x^3 P(x^2), up to 0.7.
    static constexpr double tanh[] = {-0x1.5555555555529p-2, 0x1.111111110e0a9p-3, -0x1.ba1ba1b7ccb05p-5,
        0x1.664f48116b278p-6, -0x1.226e289744f21p-7, 0x1.d6d1f948481afp-9, -0x1.7d8c963c3ba83p-10,
        0x1.3495c647ac7a6p-11, -0x1.ec7e698499f52p-13, 0x1.71a10ed103f28p-14, -0x1.c623fd29046c4p-16,
        0x1.422d6c985854ap-18};
    /// erf(x) = x + x P(x^2), up to 1.
    static constexpr double erf[] = {0x1.06eba8214db68p-3, -0x1.812746b0379b2p-2, 0x1.ce2f21a0408cep-4,
        -0x1.b82ce311edf72p-6, 0x1.565bccf7dfbecp-8, -0x1.c02db0142e03dp-11, 0x1.f9a2b74ae1437p-14,
        -0x1.f4ca1fb54ddebp-17, 0x1.b97e3ebd0537cp-20, -0x1.5bfe57f29dbcfp-23, 0x1.d6e321d2fec6p-27,
        -0x1.ab13d2ca7616fp-31};
    /// exp(-x^2) / erfc(x) = 1 + x P((x - 2) / (x + 2)).
    static constexpr double erfc[] = {0x1.752ee077c81d5p+0, 0x1.6fbcbc4cf2c48p-2, -0x1.241bed3100d58p-7,
        -0x1.78523a6c69175p-5, 0x1.785582eaf20abp-10, 0x1.76e06a93e561bp-7, 0x1.19c2148e019fcp-11,
        -0x1.b691fdf4bba55p-9, -0x1.599be9abe6fd7p-11, 0x1.f52ee457f1f78p-11, 0x1.a93b5a67808e1p-12,
        -0x1.d47df24a2a7f1p-13, -0x1.888b364b4ea54p-13, 0x1.9aa42cc9a174bp-16, 0x1.1a9a86640bd2ap-14,
        0x1.84240489ffc15p-17, -0x1.29c532859ef29p-16, -0x1.2da002b8168e2p-17, 0x1.58ec7d5695ef1p-19,
        0x1.c44a5c80364c3p-19, 0x1.120f9ade88417p-22, -0x1.9a911b487caf7p-21, -0x1.e03e4b4c13bcfp-23,
        0x1.6da86353f418cp-24, 0x1.4c3086f7498cp-25};
    /// 2 / 3, and what rounding it left.
    static constexpr double two_thirds[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
    /// 2 atanh(s) = 2 s + s^3 P(s^2), up to 3 - 2 sqrt(2).
    static constexpr double log[] = {0x1.5555555555592p-1, 0x1.999999997ff28p-2, 0x1.24924941e0343p-2,
        0x1.c71c521559176p-3, 0x1.74663cb6d1824p-3, 0x1.39a1edc328711p-3, 0x1.2f0392767ce5ap-3};
    /// 2 atanh(s) = 2 s + 2 s^3 / 3 + s^5 P(s^2), to ten more bits.
    static constexpr double long_log[] = {0x1.9999999999996p-2, 0x1.2492492492f4ap-2, 0x1.c71c71c597c05p-3,
        0x1.745d1828b2705p-3, 0x1.3b1364f68d606p-3, 0x1.1120686205c4p-3, 0x1.de3e7f97d3faap-4,
        0x1.eabd292459961p-4};
    /// log2(1 + f) = f P(f), to the 33 bits that a float's power needs.
    static constexpr double short_log2[] = {0x1.71547652a1cfdp+0, -0x1.715476565f7adp-1, 0x1.ec709ebc80c54p-2,
        -0x1.715470959e7cfp-2, 0x1.277651a5fa8edp-2, -0x1.ec72b5920660fp-3, 0x1.a63f5aa570e92p-3,
        -0x1.71418b9b3bed8p-3, 0x1.4527f3dbda9edp-3, -0x1.252cd799193d5p-3, 0x1.28765e244fc89p-3,
        -0x1.2497d10126dfbp-3, 0x1.3cfb446f75f1fp-4};
    /// 2^r = 1 + r P(r), for |r| up to 1 / 2, likewise.
    static constexpr double short_exp2[] = {0x1.62e430af39ccdp-1, 0x1.ebfbdc3dd9e2cp-3, 0x1.c6aee88434bdcp-5,
        0x1.3b2d4b4e6b3d7p-7, 0x1.5f3e54952ad39p-10, 0x1.41fcfb612ea7dp-13};
};

/// The bits of 1 / (2 pi), highest first. The point comes after two words.
inline constexpr std::uint64_t turns_per_radian[] = {0x0000000000000000, 0x0000000000000000,
    0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158, 0x6dc91b8e909374b8,
    0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d,
    0x272117e2ef7e4a0e, 0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b,
    0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea};

}  // namespace kiln::KILN_DETAIL::lanewise
// clang-format on
