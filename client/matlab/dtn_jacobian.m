function [J, error_estimate] = dtn_jacobian(varargin)
% DTN_JACOBIAN  The derivatives of dtn_fwd_solve by each element's conductivity.
%
%   img.fwd_model.jacobian = @dtn_jacobian;
%
% With fwd_model.normalize_measurements, each row is divided by its voltage.
  img = varargin{end};
  [experiment, rows] = experiment_of(img);
  reply = dtn_call('Sensitivity', struct('experiment', experiment));
  J = complex_values(reply.jacobian);
  error_estimate = reply.jacobian.error_estimate;
  if ~isequal(rows, 1:size(J, 1))
    J = J(rows, :);
    error_estimate = error_estimate(rows, :);
  end
  if isfield(img.fwd_model, 'normalize_measurements') && img.fwd_model.normalize_measurements
    data = dtn_fwd_solve(img);
    J = J ./ data.meas;
    error_estimate = (error_estimate + abs(J) .* data.error_estimate) ./ abs(data.meas);
  end
end
