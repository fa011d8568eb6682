// A coroutine that yields primes for ever. Two of its streams, one a step ahead of the other, find the twin primes.
#include <heddle/heddle.h>

#include <cstdio>

int main() {
    using namespace heddle;
    const auto primes_from = compile_coroutine<int32_t>("primes", [](I32 first) {
        For(I32 n = max(first, 2), true, ++n) {
            I32 divisor = 2;
            While(divisor * divisor <= n && n % divisor != 0)++ divisor;
            If(divisor * divisor > n) Yield(n);
        }
    });

    Stream<int32_t> ahead = primes_from(3);
    int twins = 0;
    for (const int32_t prime : primes_from(2)) {
        if (prime > 10000) break;  // both streams are dropped unfinished
        if (ahead.await() == prime + 2) ++twins;
    }
    std::printf("There are %d pairs of twin primes below 10,000\n", twins);
    return twins == 205 ? 0 : 1;
}
