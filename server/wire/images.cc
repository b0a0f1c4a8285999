#include "server/wire/images.h"

namespace dtn::server {

Eigen::Map<Vector> ImageWriter::row_of(v1::Matrix& matrix, const Vector& blank) const {
  std::string& bytes = *matrix.mutable_data();
  if (bytes.empty()) {
    matrix.set_rows(static_cast<int>(frames_));
    matrix.set_cols(static_cast<int>(blank.size()));
    bytes.reserve(frames_ * bytes_of(blank));
    for (Index k = 0; k < frames_; ++k)
      bytes.append(reinterpret_cast<const char*>(blank.data()), blank.size() * sizeof(double));
  }
  return {reinterpret_cast<double*>(bytes.data()) + response_.misfits_size() * blank.size(),
          blank.size()};
}

void ImageWriter::add(const Image& image, Complex conductivity, Complex impedance) {
  const Vector blank = 0 * canvas_.mask();
  v1::Field& images = *response_.mutable_images();
  auto real = row_of(*images.mutable_values(), blank);
  real += conductivity.real() * image.values;
  row_of(*images.mutable_error_estimate(), blank) += std::abs(conductivity) * image.deviations;
  if (conductivity.imag() != 0)
    row_of(*images.mutable_values_imag(), blank) += conductivity.imag() * image.values;
  if (image.values_imag.size() > 0) {
    real -= conductivity.imag() * image.values_imag;
    row_of(*images.mutable_values_imag(), blank) += conductivity.real() * image.values_imag;
  }
  if (image.zeta.size() > 0) {
    const ComplexVector contacts = impedance * image.zeta;
    const Vector zeros = Vector::Zero(contacts.size());
    v1::Field& field = *response_.mutable_contact_impedances();
    row_of(*field.mutable_values(), zeros) = contacts.real();
    if ((contacts.imag().array().abs() > 0).any())
      row_of(*field.mutable_values_imag(), zeros) = contacts.imag();
  }
  response_.add_regularisations(image.regularisation);
  response_.add_misfits(image.misfit);
}

void ImageWriter::add_lost(bool with_estimates) {
  const Vector unknown = Vector::Constant(canvas_.mask().size(), kNaN);
  const Image lost{.values = unknown,
                   .deviations = unknown,
                   .regularisation = kNaN,
                   .misfit = kNaN,
                   .zeta = ComplexVector::Constant(contacts_, kNaN)};
  with_estimates ? add(lost, 1, 1) : add_classes(lost);
}

void ImageWriter::add_classes(const Image& image) {
  row_of(*response_.mutable_images()->mutable_values(), image.values) = image.values;
  response_.add_misfits(image.misfit);
}

}  // namespace dtn::server
