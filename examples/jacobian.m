% A Jacobian on your own mesh, from MATLAB or Octave, through the command line and MAT files.
% Run it in a folder that it may write to, with dtn on the PATH.

setup = struct();
setup.outer.circle = struct('center', [0 0], 'radius', 1);
setup.electrodes = struct('count', 16, 'width', 0.1, 'first', [0 1], 'direction', 'clockwise');
setup.contact_impedance = 0.01;
file = fopen('tank.json', 'w');
fprintf(file, '%s', jsonencode(setup));
fclose(file);

% Any mesh will do, such as the nodes and elems of an EIDORS model. This one covers the disk.
[x, y] = meshgrid(-1:0.125:1);
nodes = [x(:) y(:)];
elems = delaunay(x(:), y(:));
save('-v7', 'mesh.mat', 'nodes', 'elems');

assert(system('dtn --local eit forward tank.json --protocol eidors -o voltages.mat') == 0);
assert(system('dtn --local eit sensitivity tank.json --protocol eidors --mesh mesh.mat -o jacobian.mat') == 0);
voltages = getfield(load('voltages.mat'), 'measurements');
J = getfield(load('jacobian.mat'), 'values');

% Raising every conductivity by 1% lowers every voltage by about as much.
fprintf('%d x %d Jacobian; row sums over voltages: %.3f\n', size(J), mean(sum(J, 2) ./ voltages));
