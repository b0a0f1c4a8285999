// Rows of numbers that may be too many for memory. They wait in a nameless temporary file.
#pragma once

#include <cstdio>
#include <memory>
#include <vector>

#include "dtn/matrix.h"

namespace dtn::cli {

struct Rows {
  client::Matrix real;
  client::Matrix imag;  // Empty if they are real.
};

class Spool {
 public:
  Spool();

  void append(const v1::Matrix& real, const v1::Matrix& imag = {});
  Eigen::Index rows() const { return rows_; }
  bool is_complex() const { return is_complex_; }
  // As they were appended. If any block has imaginary parts, all do.
  std::size_t blocks() const { return blocks_.size(); }
  Rows block(std::size_t number) const;
  Eigen::Index first_row(std::size_t block) const { return blocks_[block].first_row; }

 private:
  struct Block {
    off_t offset = 0;
    Eigen::Index first_row = 0;
    Eigen::Index rows = 0;
    Eigen::Index cols = 0;
    bool is_complex = false;
  };

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<Block> blocks_;
  off_t bytes_ = 0;
  Eigen::Index rows_ = 0;
  bool is_complex_ = false;
};

}  // namespace dtn::cli
