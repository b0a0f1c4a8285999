function recording = dtn_recording(file)
% DTN_RECORDING  Reads a device's file.
%
%   recording = dtn_recording('breathing.get')
%
% recording.values has a row for each frame. The other fields are those of the API's Recording.
  [folder, stem] = fileparts(file);
  listing = dir(file);
  if numel(listing) ~= 1 || listing.isdir
    error('dtn:failed', 'there is no file %s', file);
  end
  request = struct('path', file, 'size', listing.bytes, 'head', bytes_of(file, 0, 2^20));
  for extension = {'.prl', '.PRL'}
    beside = fullfile(folder, [stem, extension{1}]);
    if isfile(beside)
      request.settings = bytes_of(beside, 0, 2^20);
    end
  end
  recording = rmfield(dtn_call('ReadRecording', request), 'frames');

  step = 512;
  pieces = {};
  for first = 0:step:recording.frame_count - 1
    request.first_frame = first;
    request.piece = bytes_of(file, recording.first_byte + first * recording.frame_bytes, ...
                             min(step, recording.frame_count - first) * recording.frame_bytes);
    reply = dtn_call('ReadRecording', request);
    pieces{end + 1} = complex_values(reply.frames);
  end
  recording.values = vertcat(pieces{:});
end

function bytes = bytes_of(file, offset, count)
  [stream, cause] = fopen(file, 'r');
  if stream < 0
    error('dtn:failed', 'cannot read %s: %s', file, cause);
  end
  fseek(stream, offset, 'bof');
  bytes = fread(stream, count, '*uint8');
  fclose(stream);
end
