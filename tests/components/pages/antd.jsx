import { Button, Form, Input, InputNumber, Select, Slider, Table } from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const ports = Array.from({ length: 60 }, (_, index) => ({ value: `Port ${index + 1}` }));
const ships = Array.from({ length: 12 }, (_, index) => ({ key: index, name: `Ship ${index + 1}`, berths: index + 1 }));
const columns = [
  { title: "Ship", dataIndex: "name" },
  { title: "Berths", dataIndex: "berths" },
];

function Booking() {
  const [saved, setSaved] = useState();

  return (
    <main style={{ width: 500, margin: 20 }}>
      <Form onFinish={setSaved} initialValues={{ nights: 3 }}>
        <Form.Item label="Port" name="port">
          <Select options={ports} />
        </Form.Item>
        <Form.Item label="Guests" name="guests">
          <InputNumber />
        </Form.Item>
        <Form.Item name="nights">
          <Slider ariaLabelForHandle="Nights" max={14} />
        </Form.Item>
        <Form.Item name="code">
          <Input.OTP length={4} />
        </Form.Item>
        <Button htmlType="submit">Save</Button>
      </Form>
      {saved && <p>Saved {Object.values(saved).join(" ")}</p>}
      <Table size="small" columns={columns} dataSource={ships} pagination={{ pageSize: 5 }} />
    </main>
  );
}

createRoot(document.getElementById("app")).render(<Booking />);
