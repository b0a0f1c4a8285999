function name = register_model(model)
% Makes a setup of an EIDORS fwd_model.
  corners = size(model.elems, 2);
  if corners ~= 3 && corners ~= 4
    error('dtn:failed', 'the model must be of triangles or tetrahedra; its elements have %d nodes', corners);
  end
  kinds = {'triangles', 'tetrahedra'};
  request.medium.mesh = struct('nodes', double(model.nodes), kinds{corners - 2}, double(model.elems), 'one_based', true);
  request.electrode_nodes = struct('nodes', cellfun(@double, {model.electrode.nodes}, 'UniformOutput', false));
  reply = dtn_call('RegisterSetup', request);
  name = reply.setup.name;
end
