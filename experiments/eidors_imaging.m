% Times EIDORS as it builds GREIT, or as it makes an absolute image of the frame in the folder.
function eidors_imaging(installation, folder, work)
  warning('off', 'all');
  run(fullfile(installation, 'eidors_startup.m'));
  eidors_msg('log_level', 0);
  results = feval(work, folder);
  save('-v7', fullfile(folder, 'results.mat'), '-struct', 'results');
end

% Its GREIT needs a solid, so this is a cylinder that it can make without a mesher.
function results = greit(~)
  model = getfield(mk_common_model('c3cr', [16, 1]), 'fwd_model');
  model.stimulation = mk_stim_patterns(16, 1, '{ad}', '{ad}', {}, 1);
  model = mdl_normalize(model, 1);
  tic;
  mk_GREIT_model(model, 0.2, [], struct('noise_figure', 0.5));
  results = struct('seconds', toc);
end

function results = absolute(folder)
  given = load(fullfile(folder, 'frame.mat'));
  inverse = mk_common_model('f2C', 32);
  inverse.fwd_model.stimulation = mk_stim_patterns(32, 1, '{ad}', '{ad}', {}, 1);
  inverse.solve = @inv_solve_gn;
  inverse.reconst_type = 'absolute';
  inverse.hyperparameter.value = given.hyperparameter;
  inverse.inv_solve_gn = struct('elem_working', 'log_conductivity', 'elem_output', 'conductivity', 'verbose', 0);
  tic;
  image = inv_solve(inverse, struct('type', 'data', 'name', 'frame', 'meas', given.frame(:)));
  results = struct('seconds', toc, 'values', image.elem_data, 'centers', interp_mesh(inverse.fwd_model));
end
