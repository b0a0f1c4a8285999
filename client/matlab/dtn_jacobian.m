function [J, error_estimate] = dtn_jacobian(varargin)
% DTN_JACOBIAN  The derivatives of dtn_fwd_solve by each element's conductivity.
%
%   img.fwd_model.jacobian = @dtn_jacobian;
%
% With fwd_model.normalize_measurements, each row is divided by its voltage.
  img = varargin{end};
  [experiment, rows] = experiment_of(img);
  reply = dtn_call('Sensitivity', struct('experiment', experiment, 'values_only', nargout < 2));
  J = complex_values(reply.jacobian);
  J = J(rows, :);
  if nargout == 2
    error_estimate = reply.jacobian.error_estimate(rows, :);
  end
  if isfield(img.fwd_model, 'normalize_measurements') && img.fwd_model.normalize_measurements
    data = dtn_fwd_solve(img);
    J = J ./ data.meas;
    if nargout == 2
      error_estimate = (error_estimate + abs(J) .* data.error_estimate) ./ abs(data.meas);
    end
  end
end
