import {
  Alert,
  Autocomplete,
  Button,
  Checkbox,
  FormControl,
  FormControlLabel,
  FormLabel,
  MenuItem,
  Radio,
  RadioGroup,
  Slider,
  Stack,
  Switch,
  TextField,
  Typography,
} from '@mui/material';
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
import { DatePicker } from '@mui/x-date-pickers/DatePicker';
import { LocalizationProvider } from '@mui/x-date-pickers/LocalizationProvider';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import { post } from './post.js';

const PLANS = ['Free', 'Team', 'Enterprise'];
const COUNTRIES = [
  'Denmark',
  'Finland',
  'France',
  'Germany',
  'Netherlands',
  'New Zealand',
  'Norway',
  'Poland',
  'Portugal',
];
const EMPTY = {
  name: '',
  email: '',
  plan: 'Free',
  country: null,
  billing: 'monthly',
  seats: 10,
  start: null,
  reports: false,
  terms: false,
};

function Form() {
  const [values, setValues] = useState(EMPTY);
  const [created, setCreated] = useState();
  const set = (name, value) => setValues((old) => ({ ...old, [name]: value }));
  const field = (name) => ({ value: values[name], onChange: ({ target }) => set(name, target.value) });
  const choice = (name) => ({ value: values[name], onChange: (_, value) => set(name, value) });
  const toggle = (name) => ({ checked: values[name], onChange: (_, checked) => set(name, checked) });
  async function submit(event) {
    event.preventDefault();
    setCreated(await post('workspace', { ...values, start: values.start?.format('YYYY-MM-DD') }));
  }
  return (
    <Stack component="form" onSubmit={submit} spacing={1.5} sx={{ width: 480, mx: 'auto' }}>
      <Typography variant="h5" component="h1">
        New workspace
      </Typography>
      <TextField label="Name" size="small" required {...field('name')} />
      <TextField label="Email" size="small" type="email" required {...field('email')} />
      <TextField label="Plan" size="small" select {...field('plan')}>
        {PLANS.map((plan) => (
          <MenuItem key={plan} value={plan}>
            {plan}
          </MenuItem>
        ))}
      </TextField>
      <Autocomplete
        options={COUNTRIES}
        size="small"
        renderInput={(props) => <TextField {...props} label="Country" />}
        {...choice('country')}
      />
      <DatePicker
        label="Start date"
        value={values.start}
        onChange={(date) => set('start', date)}
        slotProps={{ textField: { size: 'small' } }}
      />
      <FormControl>
        <FormLabel id="billing">Billing</FormLabel>
        <RadioGroup row aria-labelledby="billing" {...field('billing')}>
          <FormControlLabel value="monthly" control={<Radio />} label="Monthly" />
          <FormControlLabel value="yearly" control={<Radio />} label="Yearly" />
        </RadioGroup>
      </FormControl>
      <FormLabel id="seats">Seats</FormLabel>
      <Slider aria-labelledby="seats" min={5} max={50} step={5} marks valueLabelDisplay="auto" {...choice('seats')} />
      <FormControlLabel control={<Switch {...toggle('reports')} />} label="Weekly reports" />
      <FormControlLabel control={<Checkbox {...toggle('terms')} />} label="I accept the terms" />
      <Button type="submit" variant="contained" disabled={!values.terms}>
        Create
      </Button>
      {created && <Alert>{`Created workspace ${created.id}`}</Alert>}
    </Stack>
  );
}

createRoot(document.querySelector('#root')).render(
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <Form />
  </LocalizationProvider>,
);
