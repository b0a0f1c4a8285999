function [images, reply] = dtn_image(setup, data, options)
% DTN_IMAGE  Images a recording.
%
%   images = dtn_image('thorax', dtn_recording('breathing.get'), struct('algorithm', 'greit'))
%
% The setup is a name, an id or an EIDORS fwd_model. The data are a struct with `values`, which has a
% row for each frame, and the API's `protocol`. The options are fields of ReconstructRequest, except
% that `algorithm` is a plain word, and `reference` holds rows of frames.
%
% images.values and images.error_estimate are pixels x pixels x frames, or points x frames. For a solid
% they are pixels x pixels x layers x frames, from the lowest z up. `reply` is the API's, for the first frames.
  if nargin < 3
    options = struct();
  end
  if isstruct(setup)
    setup = register_model(setup);
  end
  request = options;
  request.experiment.setup = ['setups/', regexprep(setup, '^setups/', '')];
  request.experiment.protocol = data.protocol;
  algorithm = 'linear';
  if isfield(options, 'algorithm')
    algorithm = options.algorithm;
  end
  request.algorithm = ['ALGORITHM_', upper(algorithm)];

  count = size(data.values, 1);
  request.reference = struct();
  for name = {'magnitudes', 'uncalibrated', 'dropped_electrodes', 'keep_bad_electrodes'}
    if isfield(data, name{1})
      request.reference.(name{1}) = data.(name{1});
    end
  end
  if isfield(options, 'reference')
    request.reference.frames = frames_of(mean_frame(options.reference));
  elseif count > 1 && any(strcmp(algorithm, {'linear', 'greit'}))
    request.reference.frames = frames_of(mean_frame(data.values));
  end
  sampled = min(count, 64);
  request.series = frames_of(data.values(1 + floor((0:sampled - 1) * count / sampled), :));

  described = dtn_call('GetSetup', struct('name', request.experiment.setup));
  domain = dtn_call('GetDomain', struct('name', described.domain));
  solid = ~isempty(domain.low.z);
  side = 64;
  step = 64;
  if solid
    side = 32;
    step = 8;
  end
  if isfield(options, 'pixels') && options.pixels > 0
    side = double(options.pixels);
  end

  parts = cell(1, ceil(count / step));
  for k = 1:numel(parts)
    request.frames = frames_of(data.values((k - 1) * step + 1:min(k * step, count), :));
    parts{k} = dtn_call('Reconstruct', request);
  end
  reply = parts{1};
  joined = @(part) cell2mat(cellfun(part, parts, 'UniformOutput', false));
  images.values = joined(@(one) complex_values(one.images).');
  images.error_estimate = joined(@(one) one.images.error_estimate.');
  images.misfits = joined(@(one) cell2mat(one.misfits));
  images.bad_electrodes = cellfun(@(bad) bad.electrode, reply.background.bad_electrodes);
  if ~isfield(options, 'points')
    shape = {side, side, count};
    if solid
      shape = {side, side, [], count};
    end
    images.values = permute(reshape(images.values, shape{:}), [2, 1, 3, 4]);
    images.error_estimate = permute(reshape(images.error_estimate, shape{:}), [2, 1, 3, 4]);
  end
end

function frame = mean_frame(rows)
% Without lost frames, and any others that are far from the usual size.
  known = ~isnan(rows);
  rows(~known) = 0;
  sizes = sum(abs(rows), 2) ./ sum(known, 2);
  if any(sizes > 0)
    usual = abs(log(sizes / median(sizes(sizes > 0)))) <= log(5);
    rows = rows(usual, :);
    known = known(usual, :);
  end
  frame = sum(rows, 1) ./ sum(known, 1);
end

function frames = frames_of(rows)
  frames.values = real(rows);
  if ~isreal(rows)
    frames.values_imag = imag(rows);
  end
end
