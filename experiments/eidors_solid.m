% Times EIDORS on the tetrahedra and the media that solids.py has left in the folder.
function eidors_solid(installation, folder)
  warning('off', 'all');
  run(fullfile(installation, 'eidors_startup.m'));
  eidors_msg('log_level', 0);
  eidors_cache('cache_size', 8e9);
  given = load(fullfile(folder, 'model.mat'));
  model = eidors_obj('fwd_model', 'solid', 'nodes', given.nodes, 'elems', given.elements, 'gnd_node', 1, ...
                     'solve', 'eidors_default', 'system_mat', 'eidors_default', 'jacobian', 'eidors_default');
  model.normalize_measurements = 0;
  model.boundary = find_boundary(model.elems);
  for k = 1:size(given.electrodes, 1)
    model.electrode(k) = struct('nodes', find(given.electrodes(k, :)), 'z_contact', given.contact_impedance);
  end
  model.stimulation = mk_stim_patterns(numel(model.electrode), 1, '{ad}', '{ad}', {'meas_current'}, 1);
  % The first medium fills its caches.
  for k = 1:size(given.media, 1)
    image = mk_image(model, given.media(k, given.owners)');
    tic; data = fwd_solve(image); forward(k) = toc;
    voltages(k, :) = data.meas;
    if size(given.media, 2) < numel(given.owners)
      image.fwd_model.coarse2fine = sparse(1:numel(given.owners), given.owners, 1, numel(given.owners), size(given.media, 2));
    end
    tic; calc_jacobian(image); jacobian(k) = toc;
  end
  save('-v7', fullfile(folder, 'results.mat'), 'forward', 'jacobian', 'voltages');
end
