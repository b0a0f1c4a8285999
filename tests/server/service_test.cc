// The API, through a real server on a loopback port and the C++ client.

#include <gmock/gmock.h>
#include <grpcpp/support/status_code_enum.h>

#include <future>

#include "dtn/operator.h"
#include "server/server.h"
#include "tests/server/scratch_folder.h"

namespace dtn::client {
namespace {

using namespace std::chrono_literals;
using server::Server;

class ServiceTest : public testing::Test {
 protected:
  Server::Options options(int workers = 1, const std::string& address = "127.0.0.1:0") const {
    return {.listen = address, .data_dir = folder.path(), .workers = {.count = workers}};
  }
  void restart(int workers) {
    const std::string address = server->address();
    server.reset();
    server = std::make_unique<Server>(options(workers, address));
  }

  static v1::Shape l_shape() {
    return polygon(Matrix{{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}});
  }
  static v1::Shape disk(double radius = 1) {
    v1::Shape shape;
    shape.mutable_outer()->mutable_circle()->set_radius(radius);
    return shape;
  }
  std::string add(const v1::Shape& shape) const {
    v1::RegisterDomainRequest request;
    *request.mutable_shape() = shape;
    return client.call(request).name();
  }
  v1::Job train(const std::string& domain, const v1::TrainingOptions& how = {}) const {
    v1::TrainRequest request;
    request.set_domain(domain);
    *request.mutable_options() = how;
    return client.call(request);
  }
  int job_count() const { return client.call(v1::ListJobsRequest()).jobs_size(); }

  static Error error_of(const std::function<void()>& call) {
    try {
      call();
    } catch (const Error& error) {
      return error;
    }
    return Error(v1::Status());
  }

  ScratchFolder folder;
  std::unique_ptr<Server> server = std::make_unique<Server>(options());
  Client client{server->address()};
};

TEST_F(ServiceTest, TheClientDescribesEachKindOfSolid) {
  const Matrix corners{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 3}};
  for (const v1::Shape& shape :
       {sphere({0, 0, 1}, 2), extruded(l_shape(), 3),
        polyhedron(corners, Eigen::MatrixXi{{0, 1, 2, 3}}),
        polyhedron(corners, Eigen::MatrixXi{{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {0, 3, 2}})}) {
    v1::GetDomainRequest request;
    request.set_name(add(shape));
    EXPECT_NEAR(client.call(request).high().z(), 3, 1e-9);
  }
}

TEST_F(ServiceTest, ExpressionsValuesAndSamplesGiveOneAnswer) {
  const Operator op(client, l_shape());
  const Matrix point{{0.99, 0.99}};
  const Matrix squares = op.nodes().col(0).cwiseAbs2().transpose();
  // Values come twice, since their second visit takes the cached matrices.
  for (const v1::BoundaryData& data :
       {expressions({"x^2"}), node_values(squares), node_values(squares),
        samples(op.nodes().colwise().reverse(), squares.rowwise().reverse())}) {
    const Field field = op.interior(data, point);
    EXPECT_NEAR(field.values(0), 1.0267919261073, 1e-10);
    EXPECT_LT(field.error_estimate(0), 1e-8);
  }
}

TEST_F(ServiceTest, ALargeMatrixComesThrough) {
  v1::TrainingOptions fine;
  fine.set_node_count(2000);
  const Operator op(client, disk(), fine);
  const Matrix matrix = op.matrix().values;
  ASSERT_EQ(matrix.rows(), 2000);
  ASSERT_EQ(matrix.cols(), 2000);
  const Eigen::VectorXd mode = op.nodes().col(0).cwiseProduct(op.nodes().col(1));
  EXPECT_LT((matrix * mode - 2 * mode).cwiseAbs().maxCoeff(), 1e-7);
}

TEST_F(ServiceTest, TheMatrixHasARowForEachPoint) {
  const Operator op(client, l_shape());
  const Matrix points{{0.7, 0}, {1, 1.5}};
  const Matrix data = op.nodes().col(1).cwiseAbs2();
  const Matrix product = op.matrix(points).values * data;
  EXPECT_TRUE(product.transpose().isApprox(op.flux(expressions({"y^2"}), points).values, 1e-8));
}

TEST_F(ServiceTest, QueriesNeverTrainButSayWhatTo) {
  const Client passive(server->address(), {.train_on_demand = false});
  v1::EvaluateInteriorRequest request;
  request.set_domain(add(disk()));
  request.mutable_data()->add_expressions("cos(150 * atan2(y, x))");
  *request.mutable_points() = to_message(Matrix{{0.99, 0}});
  v1::Job job;
  for (int jobs = 0;
       const auto reason : {v1::REASON_NOT_TRAINED, v1::REASON_FINER_OPERATOR_NEEDED}) {
    const Error error = error_of([&] { passive.call(request); });
    EXPECT_EQ(error.code(), grpc::FAILED_PRECONDITION);
    EXPECT_EQ(error.reason(), reason);
    EXPECT_EQ(job_count(), jobs++);
    job = client.wait(train(error.detail().domain(), error.detail().options()).name());
  }
  const v1::EvaluateInteriorResponse response = passive.call(request);
  EXPECT_EQ(response.operator_name(), job.operator_name());
  EXPECT_NEAR(from_message(response.solution()).values(0), std::pow(0.99, 150), 1e-8);
}

TEST_F(ServiceTest, OptionsTooLargeForATrailerStillGetAnError) {
  v1::GetOperatorRequest request;
  request.set_domain(add(disk()));
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(1000, 0, 6.27);
  Matrix nodes(1000, 2);
  nodes << angles.cos(), angles.sin();
  *request.mutable_options()->mutable_node_points() = to_message(nodes);
  const Client passive(server->address(), {.train_on_demand = false});
  EXPECT_EQ(error_of([&] { passive.call(request); }).reason(), v1::REASON_NOT_TRAINED);
  EXPECT_TRUE(from_message(client.call(request).nodes()).isApprox(nodes));
}

TEST_F(ServiceTest, BadDataHaveStableReasons) {
  const Operator op(client, l_shape());
  const auto reason = [&](const v1::BoundaryData& data, const Matrix& at) {
    return error_of([&] { op.flux(data, at); }).reason();
  };
  EXPECT_EQ(reason(node_values(Matrix::Zero(1, 255)), {}), v1::REASON_BAD_DATA);
  EXPECT_EQ(reason(node_values(Matrix::Constant(1, 256, NAN)), {}), v1::REASON_BAD_DATA);
  EXPECT_EQ(reason(expressions({"x +"}), {}), v1::REASON_BAD_EXPRESSION);
  EXPECT_EQ(reason(expressions({"x"}), Matrix{{1, 1}}), v1::REASON_BAD_POINT);
  EXPECT_EQ(reason(expressions({"x"}), Matrix{{1, 0, 0}}), v1::REASON_BAD_REQUEST);
  EXPECT_EQ(reason({}, {}), v1::REASON_BAD_REQUEST);
  EXPECT_EQ(error_of([&] { op.spectrum(501); }).reason(), v1::REASON_LIMIT_EXCEEDED);
}

TEST_F(ServiceTest, EqualRequestsShareAJobThatAnotherServerCanRun) {
  restart(0);
  v1::TrainingOptions spelled_out;
  spelled_out.set_node_count(256);
  const v1::Job job = train(add(disk()));
  EXPECT_EQ(train(add(disk()), spelled_out).name(), job.name());
  EXPECT_EQ(job.state(), v1::Job::STATE_QUEUED);
  const Server helper(options());
  EXPECT_EQ(client.wait(job.name()).state(), v1::Job::STATE_SUCCEEDED);
  EXPECT_EQ(job_count(), 1);
}

TEST_F(ServiceTest, ARunningJobReportsProgressAndCanBeCancelled) {
  v1::TrainingOptions slow;
  slow.add_resolve("sin(400 * x)");
  v1::CancelJobRequest cancel;
  cancel.set_name(train(add(l_shape()), slow).name());
  const Client watcher(server->address(), {.on_progress = [&](const v1::Job& job) {
                         if (job.progress().sources() > 0) client.call(cancel);
                       }});
  EXPECT_EQ(error_of([&] { watcher.wait(cancel.name()); }).reason(), v1::REASON_CANCELLED);
  EXPECT_EQ(client.call(v1::ListOperatorsRequest()).operators_size(), 0);
}

TEST_F(ServiceTest, TheClientRetriesAcrossARestart) {
  const Operator op(client, l_shape());
  const Matrix before = op.flux(expressions({"x^2"})).values;
  const std::string address = server->address();
  server.reset();
  auto after = std::async([&] { return op.flux(expressions({"x^2"})).values; });
  std::this_thread::sleep_for(100ms);
  server = std::make_unique<Server>(options(0, address));
  EXPECT_TRUE(after.get().isApprox(before, 1e-12));
}

TEST_F(ServiceTest, AWaitHasADeadline) {
  restart(0);
  const Client hasty(server->address(), {.job_timeout = 50ms});
  EXPECT_EQ(error_of([&] { hasty.wait(train(add(disk())).name()); }).code(),
            grpc::DEADLINE_EXCEEDED);
}

TEST_F(ServiceTest, ListsComeInPages) {
  std::vector<std::string> added;
  for (int radius = 1; radius <= 5; ++radius) added.push_back(add(disk(radius)));
  v1::ListDomainsRequest request;
  request.set_page_size(2);
  std::vector<std::string> listed;
  for (int page = 0; page < 3; ++page) {
    const v1::ListDomainsResponse response = client.call(request);
    for (const v1::Domain& domain : response.domains()) listed.push_back(domain.name());
    request.set_page_token(response.next_page_token());
  }
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(added));
  EXPECT_EQ(request.page_token(), "");
}

TEST_F(ServiceTest, ADeletedOperatorNoLongerAnswers) {
  const Operator op(client, disk());
  op.spectrum(3);
  v1::DeleteOperatorRequest request;
  request.set_name(op.description().name());
  client.call(request);
  EXPECT_EQ(error_of([&] { op.spectrum(3); }).code(), grpc::NOT_FOUND);
}

TEST_F(ServiceTest, AStoredRbfNetworkAnswersByItsNameAlone) {
  v1::TrainingOptions network;
  network.set_method(v1::METHOD_RBF);
  network.mutable_rbf()->set_source("4");
  network.mutable_rbf()->set_elsewhere("0");
  network.mutable_rbf()->mutable_trust_region()->set_iterations(5);
  const Operator op(client, disk(), network);
  restart(0);
  EXPECT_NEAR(op.poisson({}, {}, Matrix{{0.5, 0}}).values(0), -0.75, 1e-4);
}

TEST_F(ServiceTest, FramesStreamInOrder) {
  v1::RegisterSetupRequest setup;
  *setup.mutable_shape() = disk();
  setup.mutable_even_electrodes()->set_count(8);
  v1::ForwardRequest forward;
  forward.mutable_experiment()->set_setup(client.call(setup).setup().name());
  forward.mutable_experiment()->mutable_protocol()->mutable_scan();
  const Matrix reference = from_message(client.call(forward).measurements().values());

  v1::ReconstructRequest first;
  *first.mutable_experiment() = forward.experiment();
  *first.mutable_reference()->mutable_frames()->mutable_values() = to_message(reference);
  first.set_pixels(1);
  first.set_regularisation(0.01);
  int sent = 0;
  std::vector<double> changes;
  client.stream(
      first,
      [&](v1::Frames& frames) {
        *frames.mutable_values() = to_message(reference * (1 - 0.01 * ++sent));
        return sent <= 3;
      },
      [&](const v1::ReconstructResponse& image) {
        changes.push_back(from_message(image.images().values())(0));
      });
  *first.mutable_frames()->mutable_values() =
      to_message(Matrix{{0.99}, {0.98}, {0.97}} * reference);
  const Matrix batch = from_message(client.call(first).images().values());
  EXPECT_THAT(changes,
              testing::Pointwise(testing::DoubleNear(1e-12), {batch(0), batch(1), batch(2)}));
  EXPECT_GT(batch(2), 2 * batch(0));
}

TEST_F(ServiceTest, APortInUseIsAnError) {
  EXPECT_THROW(Server(options(0, server->address())), std::runtime_error);
}

}  // namespace
}  // namespace dtn::client
