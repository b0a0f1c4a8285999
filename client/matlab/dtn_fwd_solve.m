function data = dtn_fwd_solve(varargin)
% DTN_FWD_SOLVE  The voltages of an EIDORS image, as its fwd_model.solve.
%
%   img.fwd_model.solve = @dtn_fwd_solve;
%
% The result also has an error_estimate for each measurement.
  [experiment, rows] = experiment_of(varargin{end});
  reply = dtn_call('Forward', struct('experiment', experiment));
  values = complex_values(reply.measurements).';
  errors = reply.measurements.error_estimate.';
  data = struct('type', 'data', 'name', 'solved by dtn', 'time', NaN, ...
                'meas', reshape(values(rows), [], 1), ...
                'error_estimate', reshape(errors(rows), [], 1));
end
