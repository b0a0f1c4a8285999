#include "formats/surface_file.h"

#include "formats/mesh_file.h"
#include "formats/shape_file.h"
#include "formats/surfaces/faces.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

using FaceParser = Faces (*)(const std::string&, std::string_view);

FaceParser face_parser(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == "stl") return parse_stl;
  if (extension == "ply") return parse_ply;
  return extension == "obj" ? parse_obj : nullptr;
}

}  // namespace

v1::Surface read_surface(const Folder& folder, const JsonNode& node, const LengthUnit& unit) {
  v1::Surface surface;
  if (const auto given = node.find("sphere")) {
    given->allow_keys({"center", "radius"});
    *surface.mutable_sphere()->mutable_center() = read_point(given->at("center"), 3);
    surface.mutable_sphere()->set_radius(given->at("radius").number());
  } else if (const auto axes = node.find("ellipsoid")) {
    axes->allow_keys({"center", "semi_axes", "angle_degrees"});
    auto& ellipsoid = *surface.mutable_ellipsoid();
    *ellipsoid.mutable_center() = read_point(axes->at("center"), 3);
    *ellipsoid.mutable_semi_axes() = read_point(axes->at("semi_axes"), 3);
    if (const auto angle = axes->find("angle_degrees"))
      ellipsoid.set_angle_degrees(angle->number());
  } else {
    const JsonNode mesh = node.at("surface");
    *surface.mutable_mesh() = mesh.is_object() ? read_mesh(folder, mesh, unit, Triangles::kInSpace)
                                               : read_surface_file(folder, mesh.path(), unit);
  }
  return surface;
}

bool is_surface_file(const std::string& path) {
  return face_parser(path) != nullptr || extension_of(path) == "msh";
}

v1::Mesh read_surface_file(const Folder& folder, const std::string& argument,
                           const LengthUnit& unit) {
  const FaceParser parse = face_parser(argument);
  if (parse == nullptr) {
    const std::string extension = extension_of(split_argument(argument).first);
    if (extension != "msh" && extension != "mat" && extension != "json") {
      throw Failure(
          "cannot tell the format of the surface {}; its name must end with .stl, .ply, .obj, "
          ".msh, .json or .mat",
          argument);
    }
    return read_mesh_file(folder, argument, unit, Triangles::kInSpace);
  }
  const Faces faces = parse(argument, folder.bytes(argument));
  const Matrix triangles = triangulate(argument, faces);
  if (triangles.size() == 0) throw Failure("{} has no faces; a surface needs them", argument);
  return mesh_message(Matrix::Map(faces.coordinates.data(), std::ssize(faces.coordinates) / 3, 3),
                      triangles, faces.first);
}

}  // namespace dtn::formats
