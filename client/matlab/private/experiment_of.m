function [experiment, rows] = experiment_of(img)
% The Experiment for an image, and the place of each of its measurements in a reply.
  persistent body setup stimulation protocol places
  model = img.fwd_model;
  wanted = {getenv('DTN_SERVER'), model.nodes, model.elems, {model.electrode.nodes}};
  if ~isequal(wanted, body)
    setup = register_model(model);
    body = wanted;
  end
  if ~isequal(model.stimulation, stimulation)
    [protocol, places] = protocol_of(model.stimulation);
    stimulation = model.stimulation;
  end
  rows = places;

  values = element_values(img);
  map = struct('values', real(values));
  if ~isreal(values)
    map.numbers_imag = imag(values);
  end
  medium = struct('conductivity_map', map, 'contact_impedances', [model.electrode.z_contact]);
  experiment = struct('setup', setup, 'protocol', protocol, 'medium', medium);
  if isfield(model, 'dtn_tolerance')
    experiment.tolerance = model.dtn_tolerance;
  end
end

% A reply has each distinct measurement for each drive in turn.
function [protocol, places] = protocol_of(stimulation)
  drives = full([stimulation.stim_pattern]).';
  [measurements, ~, which] = unique(full(vertcat(stimulation.meas_pattern)), 'rows');
  counts = cellfun('size', {stimulation.meas_pattern}, 1);
  places = (repelem(1:numel(counts), counts) - 1) * size(measurements, 1) + which(:).';
  protocol.matrices = struct('currents', drives, 'measurements', measurements);
end

function values = element_values(img)
  other = isfield(img, 'current_params') && ~any(strcmp(img.current_params, {'', 'unspecified', 'conductivity'}));
  if ~isfield(img, 'elem_data') || (other && ~isempty(img.current_params))
    error('dtn:failed', 'the image must hold conductivities, in elem_data');
  end
  values = full(double(img.elem_data));
  model = img.fwd_model;
  if isfield(model, 'coarse2fine') && numel(values) ~= size(model.elems, 1)
    values = full(model.coarse2fine * values);
    if isfield(model, 'background')
      values = values + model.background;
    end
  end
  if isscalar(values)
    values = repmat(values, size(model.elems, 1), 1);
  end
  values = reshape(values, 1, []);
end
