// How much one request may ask for. Each limit is checked before its memory is taken.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dtn::server {

inline constexpr int kMaxRequestBytes = 256 << 20;
inline constexpr std::size_t kMaxParsedBytes = 512 << 20;
inline constexpr int kMaxCalls = 1024;
inline constexpr int kMaxStreams = 256;
inline constexpr int kMaxWorkers = 64;
inline constexpr int kMaxQueuedJobs = 10'000;
inline constexpr int kMaxAliasBytes = 128;
inline constexpr int kMaxNodes = 4096;
inline constexpr int kMaxSamples = 100'000;
inline constexpr int kMaxCases = 16'384;
inline constexpr int kMaxSourceSamples = 1 << 18;
inline constexpr int kMaxSourceCases = 1024;
inline constexpr int kMaxTargets = 1 << 22;
inline constexpr int kMaxPixels = 512;
constexpr int most_imaged_readings(int dimension) { return dimension == 2 ? 20'000 : 5'000; }
inline constexpr int kMaxTriangles = 100'000;
inline constexpr int kMaxFacets = 500'000;
inline constexpr int kMaxTetrahedra = 400'000;
inline constexpr int kMaxVoxels = 1 << 16;  // That carry a conductivity.
inline constexpr int kMaxMedia = 4096;
inline constexpr int kMaxEigenvalues = 500;
// Cases times an operator's sources.
inline constexpr std::int64_t kMaxStrengths = std::int64_t{kMaxCases} * 5000;
// Cases times targets, with a gradient counting as two more targets.
inline constexpr std::int64_t kMaxAnswerValues = std::int64_t{kMaxNodes} * kMaxNodes;

}  // namespace dtn::server
