function values = complex_values(field)
  values = field.values;
  if ~isempty(field.values_imag)
    values = complex(values, field.values_imag);
  end
end
