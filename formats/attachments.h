// The files that came with a request. Nothing here touches a file system.
#pragma once

#include "dtn/v1/document.pb.h"
#include "formats/folder.h"

namespace dtn::formats {

// Serves one reading of the document, which must outlive it.
class Attachments : public Folder {
 public:
  explicit Attachments(const v1::Document& document) : document_(document) {}

  std::string bytes(const std::string& path) const override;
  std::vector<std::string> mat_variables(const std::string& path) const override;
  Table mat_array(const std::string& path, const std::string& name) const override;

 private:
  // A file counts each time that it is read, so that naming one often cannot multiply the work.
  void count(std::size_t size) const;

  const v1::Document& document_;
  mutable std::size_t bytes_read_ = 0;
};

}  // namespace dtn::formats
