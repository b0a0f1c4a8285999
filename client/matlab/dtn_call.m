% DTN_CALL  Calls a method of the dtn service.
%
%   reply = dtn_call('Forward', request)
%
% The request and the reply are structs with the fields of the API's messages. It uses the server
% in the environment's DTN_SERVER, or else starts a private dtn-server from the PATH.
