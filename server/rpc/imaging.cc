#include "server/query/imager.h"
#include "server/rpc/eit_handlers.h"

namespace dtn::server {

v1::ReconstructResponse handle(const Call& call, const v1::ReconstructRequest& request) {
  Imager imager(call, request);
  v1::ReconstructResponse response = imager.heading();
  if (request.has_frames()) imager.add_images(request.frames(), response);
  return response;
}

void handle(const Call& call, const std::function<bool(v1::ReconstructRequest*)>& receive,
            const std::function<void(const v1::ReconstructResponse&)>& send) {
  v1::ReconstructRequest first;
  if (!receive(&first)) return;
  Imager imager(call, first, [&](int step, double misfit) {
    v1::ReconstructResponse news;
    news.mutable_progress()->set_step(step);
    news.mutable_progress()->set_misfit(misfit);
    if (first.report_progress()) send(news);
  });
  v1::ReconstructResponse response = imager.heading();
  v1::ReconstructRequest request = first;
  do {
    if (request.has_frames()) imager.add_images(request.frames(), response);
    send(response);
    response.Clear();
  } while (receive(&request));
}

}  // namespace dtn::server
