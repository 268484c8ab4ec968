// The parts of Eigen that the core uses. R does not mark a linked package's
// headers as a library's, and Eigen's vector types draw hundreds of warnings
// from GCC, so this file does.
#ifndef NBAYES_CORE_RUNTIME_EIGEN_H_
#define NBAYES_CORE_RUNTIME_EIGEN_H_

#pragma GCC system_header

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/SparseCore>

#endif  // NBAYES_CORE_RUNTIME_EIGEN_H_
