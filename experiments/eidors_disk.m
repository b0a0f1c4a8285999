% Times EIDORS on its disk of 4096 triangles, for the media that peers.py has left in the folder.
function eidors_disk(installation, folder, electrodes)
  warning('off', 'all');
  run(fullfile(installation, 'eidors_startup.m'));
  eidors_msg('log_level', 0);
  image = mk_image(mk_common_model('h2C', electrodes), 1);
  model = image.fwd_model;
  nodes = model.nodes;
  elements = double(model.elems);
  electrode_nodes = vertcat(model.electrode.nodes);
  contact_impedance = model.electrode(1).z_contact;
  save('-v7', fullfile(folder, 'model.mat'), 'nodes', 'elements', 'electrode_nodes', 'contact_impedance');
  if ~exist(fullfile(folder, 'media.mat'), 'file')
    return
  end
  media = getfield(load(fullfile(folder, 'media.mat')), 'media');
  for k = 1:size(media, 1)
    image.elem_data = media(k, :)';
    tic; data = fwd_solve(image); forward(k) = toc;
    tic; calc_jacobian(image); jacobian(k) = toc;
    voltages(k, :) = data.meas;
  end
  save('-v7', fullfile(folder, 'results.mat'), 'forward', 'jacobian', 'voltages');
end
