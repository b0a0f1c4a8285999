function name = register_model(model)
% Makes a setup of an EIDORS fwd_model.
  if size(model.elems, 2) ~= 3
    error('dtn:failed', 'the model must be of triangles; its elements have %d nodes', size(model.elems, 2));
  end
  request.medium.mesh = struct('nodes', double(model.nodes), 'triangles', double(model.elems), 'one_based', true);
  request.electrode_nodes = struct('nodes', cellfun(@double, {model.electrode.nodes}, 'UniformOutput', false));
  reply = dtn_call('RegisterSetup', request);
  name = reply.setup.name;
end
